-- Turns a run's verified set into its corpus, and its pages into what the next run starts from.
--
-- Saying it twice adds nothing. A held run is judged anew when --allow-removals is given.
create or replace function apply_judgement(
    p_run int, p_believes_removals boolean, p_documents bigint, p_revised json, p_kept uuid[], p_removals json,
    p_omissions json, p_clocks json, p_stand_ins json, p_unread uuid[]
) returns void language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    r runs;
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    perform lock_log(p_run);
    select * into r from runs
    where no = p_run and state in ('open', 'held') and is_walked and believes_removals is distinct from p_believes_removals;
    if not found then
        return;
    elsif r.believes_removals is not null then
        perform forget_judgement(r);
    end if;
    insert into clocks (run, is_inherited, subject, name, host, evidence, since, suspect_since, until, is_believed, documents)
    select p_run, false, * from json_to_recordset(p_clocks) as (
        subject text, name text, host text, evidence text, since timestamptz, suspect_since timestamptz,
        until timestamptz, is_believed boolean, documents bigint);
    -- A walk dates its suspicions from the run's start, which for a run that was stopped may be a whole grace ago.
    update clocks
    set suspect_since = now(), since = case when since = suspect_since then now() else since end,
        until = greatest(until, least(until + (now() - suspect_since), '9999-01-01'))
    where run = p_run and not is_inherited and not is_believed and suspect_since = r.started_at;
    perform keep_documents(r, p_kept);
    perform store_documents(r, p_revised, true);
    perform settle_pages(r, p_stand_ins, p_unread, p_kept);
    perform store_omissions(r, p_omissions);
    insert into run_changes (run, base, key, url, change, text_changed, cause, evidence)
    select p_run, r.previous, key_of(url), url, 'removed', true, cause, evidence
    from json_to_recordset(p_removals) as (url text, cause text, evidence text);
    update tallies set documents = p_documents where run = p_run;
    update runs set believes_removals = p_believes_removals where no = p_run;
end $$;
