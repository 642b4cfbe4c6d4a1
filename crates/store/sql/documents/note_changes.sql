-- Notes how a run's documents differ from those of p_base, and counts the changes. Saying it twice adds nothing.
create or replace function note_changes(p_run int, p_base int) returns json language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    r runs;
    base runs;
begin
    select * into r from runs where no = p_run;
    select * into base from runs where no = p_base;
    -- Once the base is pruned, only what was noted earlier is true.
    if base.no is not null and (r.state <> 'published' or p_base is distinct from r.previous) then
        perform lock_log(p_run);
        insert into run_changes (run, base, key, url, change, text_changed, cause, evidence)
        select p_run, p_base, * from changes_between(r, base)
        on conflict do nothing;
    end if;
    return change_counts(p_run, p_base);
end $$;
