-- Moves an unfinished run to its last state, or to 'held', and empties its queue. False if it had ended already.
-- p_failure is the kind of failure, for the state 'failed'.
create or replace function end_run(p_run int, p_state text, p_reason text, p_failure text default null)
returns boolean language plpgsql set search_path = pgtrawl as $$
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    perform lock_log(p_run);
    if not exists (select from runs where no = p_run and state in ('open', 'stopped', 'held') and state <> p_state) then
        return false;
    end if;
    delete from queues where run = p_run;
    delete from jobs where run = p_run;
    delete from tasks where run = p_run and kind = 'convert';
    update runs set state = p_state, reason = p_reason, failure = p_failure, planner = null, ended_at = now()
    where no = p_run;
    if p_state = 'published' then
        perform note_publication(p_run);
    elsif p_failure = 'verification' then
        -- A document without its body is one of the differences.
        perform distrust_pages(p_run, null);
    end if;
    perform announce_call(no, 'failed', reason) from runs where no = p_run and is_call and state = 'failed';
    if p_reason is not null then
        insert into run_events (run, kind, message) values (p_run, p_state, p_reason);
    end if;
    return true;
end $$;
