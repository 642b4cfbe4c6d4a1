-- Opens a run with its seeds and first jobs, or joins the corpus's unfinished one.
-- The outcome is 'started', 'joined', 'resumed', 'walked', or one of the refusals 'differs' and 'unrelated'.
create or replace function open_run(
    p_id uuid, p_corpus text, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_seeds json, p_requests jsonb,
    p_restart boolean, p_allow_removals boolean, p_writes_files boolean, out outcome text, out run_no int
) language plpgsql set search_path = pgtrawl as $$
declare
    r runs;
    v_previous int;
begin
    perform lock_corpus(p_corpus);
    select * into r from runs where corpus = p_corpus and state in ('open', 'stopped', 'held');
    run_no := r.no;
    -- A whole run requests the pages of a partial one too.
    p_restart := p_restart or coalesce(r.is_partial, false);
    if r.state in ('open', 'stopped') and not p_restart then
        outcome := case when r.fingerprint <> p_fingerprint then 'differs'
                        when r.state = 'open' then 'joined' else 'resumed' end;
        if outcome <> 'differs' then
            perform reopen_run(r.no, p_limits);
        end if;
        return;
    elsif r.state = 'held' and r.fingerprint = p_fingerprint and p_allow_removals and not p_restart then
        outcome := 'walked';
        return;
    end if;

    v_previous := published_run(p_corpus);
    -- A new run would report no changes, and whoever reads the files would never learn of this one's.
    if p_writes_files and r.no is null and not p_restart
       and exists (select from runs where no = v_previous and owes_files and fingerprint = p_fingerprint) then
        outcome := 'walked';
        run_no := v_previous;
        return;
    end if;
    if not p_allow_removals and is_unrelated(v_previous, p_seeds) then
        outcome := 'unrelated';
        run_no := v_previous;
        return;
    end if;

    perform end_run(r.no, 'cancelled', 'a new run took its place');
    r := add_run(p_id, p_corpus, p_fingerprint, p_rules, p_limits, false);
    insert into seeds (run, position, name, host, seed)
    select r.no, * from json_to_recordset(p_seeds) as (position int, name text, host text, seed json);
    perform add_jobs(r, p_requests);
    delete from jobs where run = r.no and exists (select from erasures) and is_erased('url', uuid_send(key_of(url)));
    perform reopen_run(r.no, p_limits);
    outcome := 'started';
    run_no := r.no;
end $$;
