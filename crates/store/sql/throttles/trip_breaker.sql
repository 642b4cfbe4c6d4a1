-- Gives up a host, lane or fetch kind for one run. The planner's next `maintain` answers its remaining jobs.
-- The token is null when the caller is no worker.
create or replace function trip_breaker(p_token bigint, p_run int, p_throttle text, p_reason text)
returns void language plpgsql set search_path = pgtrawl as $$
begin
    perform fence(p_token) where p_token is not null;
    insert into breakers as known values (p_run, p_throttle, p_reason)
    on conflict (run, throttle) do update set reason = excluded.reason where known.reason is null;
    if found then
        insert into run_events (run, kind, throttle, message) values (p_run, 'give-up', p_throttle, p_reason);
    end if;
end $$;
