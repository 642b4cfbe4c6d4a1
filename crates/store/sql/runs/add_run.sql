-- Adds a corpus's next run, which starts from the published one. The caller holds the corpus's lock, and has ended any
-- unfinished run.
create or replace function add_run(
    p_id uuid, p_corpus text, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_is_partial boolean
) returns runs language plpgsql as $$
declare
    base runs;
    r runs;
begin
    select * into base from runs where no = published_run(p_corpus);
    if exists (select from runs where corpus = p_corpus and no > coalesce(base.no, 0)) then
        perform undo_runs_after(p_corpus, coalesce(base.no, 0));
    end if;
    insert into runs (id, corpus, fingerprint, rules, limits, previous, release, trusted_since, is_partial, judged_as_of)
    values (p_id, p_corpus, p_fingerprint, p_rules, p_limits, base.no, current_release(), trust_begins(p_limits),
            p_is_partial, case when p_is_partial then coalesce(base.judged_as_of, base.started_at) end)
    returning * into r;
    perform inherit_clocks(r);
    return r;
end $$;
