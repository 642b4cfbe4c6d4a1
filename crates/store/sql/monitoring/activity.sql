-- Every kept run, the live workers, and each open run's p_hosts busiest hosts. It reads no ended run's log, and works
-- out a cap only for the hosts that it lists.
create or replace function activity(p_hosts int)
returns json language sql stable set search_path = pgtrawl set jit = off as $$
    with waiting as materialized (
        select q.run, q.host, q.lane, j.jobs, j.are_backing_off
        from (select queue, count(*) as jobs, bool_and(coalesce(due_at > now(), false)) as are_backing_off
              from jobs group by queue) j
        join queues q on q.id = j.queue join runs r on r.no = q.run and r.state = 'open'
    ), slots as materialized (
        select host, count(*) as in_flight from live_leases group by host
    ), paused as materialized (
        select name, paused_until, pause_reason from throttles where paused_until > now()
    ), ranked as (
        select w.run, host, w.jobs, w.are_backing_off, coalesce(s.in_flight, 0) as in_flight, p.paused_until,
               p.pause_reason,
               row_number() over (partition by w.run order by s.in_flight desc nulls last, p.paused_until, w.jobs desc, host)
                   as place
        from (select run, host, sum(jobs) as jobs, bool_and(are_backing_off) as are_backing_off
              from waiting group by run, host) w
        left join slots s using (host) left join paused p on p.name = host
    ), hosts as (
        select host, in_flight, paused_until, pause_reason, greatest(0, sum(jobs) - in_flight) as queued,
               bool_and(are_backing_off) as is_backing_off, array_agg(r.corpus order by r.corpus) as corpora
        from ranked join runs r on r.no = run group by 1, 2, 3, 4 having min(place) <= p_hosts
    )
    select json_build_object(
        'runs', array(
            select json_build_object(
                'run_id', id, 'corpus', corpus, 'state', state, 'reason', reason, 'is_walked', is_walked,
                'verified', case when state in ('published', 'held') then true
                                 when failure = 'verification' then false end,
                'started_at', started_at, 'ended_at', ended_at,
                'elapsed_s', round(extract(epoch from coalesce(ended_at, now()) - started_at), 3),
                'waiting_scans', (select count(*) from tasks where kind = 'ocr' and run = r.no),
                'work', case when state = 'open' and not is_walked then (
                    select json_build_object(
                        'pages_per_s', pages_per_s, 'room', room, 'stranded', stranded_fetch_kinds(r.no),
                        'paused_lanes', array(select json_build_array(name, pause_reason, paused_until) from paused
                                              where name in (select lane from waiting where run = r.no) order by name))
                    from pace(r.no)) end)
            from runs r where not is_call order by no desc),
        'workers', array(
            select json_build_object(
                'name', name, 'manners', fetch_kinds, 'concurrency', concurrency, 'joined_at', joined_at,
                'in_flight', (select count(*) from leases where token = w.token),
                'only_run', (select id from runs where no = only_run))
            from workers w where expires_at > now() order by token),
        'hosts', array(
            select to_jsonb(h) || jsonb_build_object(
                'cap', coalesce(t.cap, 0), 'rate', 1000 / nullif(t.interval_ms, 0),
                'is_probed', exists (select from breakers c join runs r on r.no = c.run and r.state = 'open'
                                     where c.throttle = h.host and c.reason is null))
            from hosts h, host_limits(h.host) t order by in_flight desc, paused_until, queued desc, host),
        'host_count', (select count(distinct host) from waiting))
$$;
