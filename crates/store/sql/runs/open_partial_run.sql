-- Opens a run that has the seeds of the published run p_base and p_seeds beside them, and requests only p_keys and pages that
-- p_base does not have. p_kind is 'retry' or 'refresh'.
--
-- It takes the place of an unfinished refresh, or of a partial run that is held. Null if the corpus has any other unfinished
-- run, or has moved on.
create or replace function open_partial_run(
    p_id uuid, p_base int, p_keys uuid[], p_seeds json, p_rules jsonb, p_limits jsonb, p_kind text, p_message text
) returns int language plpgsql set search_path = pgtrawl set jit = off as $$
declare
    v_corpus text := (select corpus from runs where no = p_base);
    r runs;
begin
    perform lock_corpus(v_corpus);
    select * into r from runs where corpus = v_corpus and state in ('open', 'stopped', 'held');
    if p_base is distinct from published_run(v_corpus)
       or found and not (r.is_partial and (r.rules ? 'refreshed' or r.state = 'held')) then
        return null;
    end if;
    perform end_run(r.no, 'cancelled', format('a %s took its place', p_kind));

    -- The enqueuer works out the fingerprint when it needs one.
    r := add_run(p_id, v_corpus, '', p_rules, p_limits, true);
    insert into seeds (run, position, name, host, seed)
    select r.no, position, name, host, seed from seeds where run = p_base and not is_kept
    union all
    select r.no, * from json_to_recordset(p_seeds) as (position int, name text, host text, seed json);
    insert into requested_keys select r.no, unnest(p_keys) on conflict do nothing;
    insert into run_events (run, kind, message) values (r.no, p_kind, p_message);
    perform reopen_run(r.no, p_limits);
    return r.no;
end $$;
