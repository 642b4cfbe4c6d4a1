-- Stops an open run so that it can be resumed. False if it was not open. The token is null when the caller is no worker.
create or replace function stop_run(p_token bigint, p_run int, p_reason text)
returns boolean language plpgsql set search_path = pgtrawl as $$
begin
    perform fence(p_token) where p_token is not null;
    update runs set state = 'stopped', reason = p_reason, planner = null where no = p_run and state = 'open';
    if not found then
        return false;
    end if;
    insert into run_events (run, kind, message) values (p_run, 'stop', p_reason);
    return true;
end $$;
