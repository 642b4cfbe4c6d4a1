-- The planner's chores: gives up hosts that ask for too long a wait, and answers the jobs behind tripped breakers.
create or replace function maintain(p_token bigint, p_run int, p_backlog bigint) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    r runs := planned_run(p_token, p_run);
    v_latest timestamptz := now() + milliseconds((r.limits ->> 'max_wait_ms')::bigint);
    v_stretch int := stretch_for(p_run);
    c record;
    v_dropped jsonb;
begin
    for c in select name, until,
                    case when paused_until > v_latest then pause_reason else 'its Crawl-delay or rate' end as cause
             from throttles g, greatest(paused_until, next_start, delayed_at + milliseconds(
                 (select max(crawl_delay_ms) from queues where host = g.name and run = p_run))) until
             where until > v_latest
               and not exists (select from breakers where run = p_run and throttle = g.name and reason is not null)
               and exists (select from queues q where q.run = p_run and g.name in (q.host, q.lane)
                                                  and exists (select from jobs where queue = q.id))
    loop
        perform trip_breaker(p_token, p_run, c.name, format(
            '%s was given up for this run: %s asks for a wait until %s UTC, which is longer than --max-wait',
            c.name, c.cause, to_char(c.until at time zone 'UTC', 'YYYY-MM-DD HH24:MI')));
    end loop;
    for c in select q.id, q.host, tripped.reason
             from breakers tripped join queues q on q.run = tripped.run and tripped.throttle = any (throttles_of(q))
             where tripped.run = p_run and tripped.reason is not null
    loop
        continue when not exists (select from jobs where queue = c.id);
        perform lock_log(p_run);
        with dropped as (delete from jobs where queue = c.id and holder is null returning key, other_keys, url)
        select jsonb_agg(to_jsonb(dropped) || jsonb_build_object('fallback_reason', c.reason)) into v_dropped from dropped;
        continue when v_dropped is null;
        perform answer_from_previous(r, c.host, v_dropped);
    end loop;
    insert into backlogs as known values (p_run, p_backlog)
    on conflict (run) do update set entries = p_backlog where known.entries <> p_backlog;
    if v_stretch <> r.stretch then
        update runs set stretch = v_stretch where no = p_run;
    end if;
    perform enforce_guardrails(p_run);
end $$;
