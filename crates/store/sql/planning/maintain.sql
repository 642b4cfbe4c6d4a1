-- The planner's chores: gives up hosts that ask for too long a wait, and answers the jobs behind tripped breakers.
create or replace function maintain(p_token bigint, p_run int, p_backlog bigint, p_reused bigint, p_documents bigint)
returns void language plpgsql set search_path = pgtrawl as $$
declare
    r runs := planned_run(p_token, p_run);
    v_latest timestamptz := now() + milliseconds((r.limits ->> 'max_wait_ms')::bigint);
    v_stretch int := stretch_for(p_run);
    c record;
    v_dropped json;
    v_keys uuid[];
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
        with dropped as (delete from jobs where queue = c.id and holder is null returning *)
        select array_agg(key), json_agg(json_build_object(
                   'key', key, 'other_key', other_key, 'attempt', 0, 'requests', 0, 'age_ms', 0,
                   'elapsed_ms', 0, 'host', c.host, 'url', url, 'is_robots_txt', request::json -> 'is_robots_txt',
                   'error', c.reason, 'failure', 'skipped', 'reuses_base', true))
        into v_keys, v_dropped from dropped;
        continue when v_dropped is null;
        perform log_attempts(r, v_dropped, '{}', '{}', v_keys);
    end loop;
    -- A planner that takes over counts from nothing again.
    insert into tallies as known (run, backlog, reused, documents) values (p_run, p_backlog, p_reused, p_documents)
    on conflict (run) do update
    set backlog = p_backlog, reused = greatest(known.reused, p_reused), documents = greatest(known.documents, p_documents)
    where known.backlog <> p_backlog or known.reused < p_reused or known.documents < p_documents;
    if v_stretch <> r.stretch then
        update runs set stretch = v_stretch where no = p_run;
    end if;
    perform enforce_guardrails(p_run);
end $$;
