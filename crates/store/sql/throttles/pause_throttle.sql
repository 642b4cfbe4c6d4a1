-- Pauses a host or lane for every worker and run.
create or replace function pause_throttle(
    p_token bigint, p_run int, p_throttle text, p_wait_ms bigint, p_halves_cap boolean, p_reason text,
    p_failure text default null
)
returns void language plpgsql set search_path = pgtrawl as $$
declare
    v_until timestamptz := clock_timestamp() + milliseconds(p_wait_ms);
    g throttles;
begin
    perform fence(p_token);
    perform pg_advisory_xact_lock(lock_class('throttle'), hashtext(p_throttle));
    insert into throttles (name) values (p_throttle) on conflict do nothing;
    select * into g from throttles where name = p_throttle;
    -- Requests that were in flight together bring one message, so only the first halves the cap.
    if p_halves_cap and coalesce(g.paused_until < now(), true) then
        update throttles set throttled_cap = greatest(1, (host_limits(p_throttle)).cap / 2), throttled_at = v_until
        where name = p_throttle;
    end if;
    if coalesce(g.paused_until < v_until, true) then
        update throttles set paused_until = v_until, pause_reason = p_reason where name = p_throttle;
    end if;
    insert into run_events (run, kind, throttle, message, wait_ms, worker, failure)
    select no, 'pause', p_throttle, format('%s paused for %s s by %s', p_throttle, round(p_wait_ms / 1000.0, 1), p_reason), p_wait_ms,
           (select name from workers where token = p_token), p_failure
    from runs where no = p_run;
end $$;
