-- Lifts all that a host or lane has asked of the fleet. False if it had asked for nothing.
create or replace function unpause(p_throttle text) returns boolean language plpgsql set search_path = pgtrawl as $$
begin
    perform pg_advisory_xact_lock(lock_class('throttle'), hashtext(p_throttle));
    update throttles set paused_until = null, pause_reason = null, throttled_cap = null, delayed_at = null
    where name = p_throttle and (paused_until > now() or delayed_at is not null);
    if not found then
        return false;
    end if;
    insert into run_events (run, kind, throttle, message)
    select distinct run, 'unpause', p_throttle, format('the pause of %s was lifted', p_throttle)
    from queues where p_throttle in (host, lane);
    perform wake(array(select id from queues where p_throttle in (host, lane)));
    return true;
end $$;
