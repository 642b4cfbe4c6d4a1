-- Turns a run's verified set into its corpus, and notes how that differs from the previous one, and why.
--
-- Saying it twice adds nothing. A held run is judged anew when --allow-removals is given.
create or replace function apply_judgement(
    p_run int, p_believes_removals boolean, p_left_out jsonb, p_kept uuid[], p_removals jsonb, p_clocks jsonb
) returns void language plpgsql set search_path = pgtrawl set jit = off set enable_nestloop = off as $$
declare
    r runs;
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    perform lock_log(p_run);
    select * into r from runs
    where no = p_run and state in ('open', 'held') and believes_removals is distinct from p_believes_removals;
    if not found then
        return;
    elsif r.believes_removals is not null then
        delete from run_documents where run = p_run and is_kept;
        delete from seeds where run = p_run and is_kept;
        delete from clocks where run = p_run and not is_inherited;
        delete from run_changes where run = p_run;
    elsif p_left_out <> '[]' then
        insert into run_left_out
        select p_run, * from jsonb_to_recordset(p_left_out) as (key uuid, url text, cause text, detail text);
        delete from run_documents d using run_left_out o where d.run = p_run and o.run = p_run and o.key = d.key;
        update run_documents d set aliases = a.urls
        from (select detail, array_agg(url order by url collate "C") as urls
              from run_left_out where run = p_run and cause = 'duplicate' group by detail) a
        where d.run = p_run and d.url = a.detail;
    end if;
    if cardinality(p_kept) > 0 then
        perform keep_documents(r, p_kept);
    end if;
    insert into clocks
    select p_run, false, * from jsonb_to_recordset(p_clocks) as (
        subject text, name text, host text, evidence text, since timestamptz, suspect_since timestamptz,
        until timestamptz, is_believed boolean, documents bigint);
    update runs set believes_removals = p_believes_removals where no = p_run;
    if p_removals <> '[]' then
        perform note_changes(p_run, r.previous);
        update run_changes c set cause = removal.cause, evidence = removal.evidence
        from jsonb_to_recordset(p_removals) removal (key uuid, cause text, evidence text)
        where c.run = p_run and c.base = r.previous and c.key = removal.key;
    end if;
end $$;
