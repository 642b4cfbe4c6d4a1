-- Watching and steering runs.

-- The limits that a run had before each change, so that a chart can show the cap that held at the time.
create table past_limits (
    run int not null references runs on delete cascade,
    until timestamptz not null default clock_timestamp(),
    limits jsonb not null,
    primary key (run, until)
);

create function keep_past_limits() returns trigger language plpgsql as $$
begin
    insert into pgtrawl.past_limits (run, limits) values (old.no, old.limits) on conflict do nothing;
    return null;
end $$;

create trigger limits_changed after update of limits on runs
for each row when (old.limits <> new.limits) execute function keep_past_limits();

create function cap_at(r runs, p_host text, p_at timestamptz) returns int language sql stable
return (select coalesce(limits -> 'hosts' -> p_host ->> 'cap', limits ->> 'per_host')::int
        from coalesce((select limits from past_limits where run = r.no and until > p_at order by until limit 1),
                      r.limits) limits);

-- Sets one host's cap in every run that may still fetch, and tells which those are.
create function set_cap(p_host text, p_cap int) returns json language sql set search_path = pgtrawl as $$
    with changed as (
        update runs
        set limits = jsonb_set(limits, array['hosts', p_host],
                               coalesce(limits -> 'hosts' -> p_host, '{}') || jsonb_build_object('cap', p_cap)),
            revision = revision + 1
        where state in ('open', 'stopped')
        returning no, corpus
    ), users as (
        select no from changed where exists (select from queues where host = p_host and run = no)
    ), noted as (
        insert into run_events (run, kind, gate, message)
        select no, 'cap', p_host, format('the cap of %s was set to %s', p_host, p_cap) from users
    )
    select json_build_object('corpora', array(select corpus from changed order by 1), 'is_used', exists (select from users))
$$;

-- Opens a run that has p_run's seeds, rules and good answers, so that only what failed is requested. An unfinished
-- retry is carried on instead. Null if the corpus has any other unfinished run.
create function retry_run(p_id uuid, p_run int, p_limits jsonb) returns int language plpgsql
set search_path = pgtrawl set jit = off set enable_nestloop = off as $$
declare
    earlier runs;
    v_run int;
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    select * into earlier from runs where corpus = (select corpus from runs where no = p_run) order by no desc limit 1;
    if earlier.state in ('open', 'stopped') then
        select run into v_run from run_events where run = earlier.no and kind = 'retry';
    elsif earlier.no is not null then
        perform end_run(earlier.no, 'cancelled', 'a retry took its place');
        insert into runs (id, corpus, fingerprint, rules, limits, previous)
        values (p_id, earlier.corpus, earlier.fingerprint, earlier.rules, p_limits, published_run(earlier.corpus))
        returning no into v_run;
        insert into seeds (run, position, name, host, seed)
        select v_run, position, name, host, seed from seeds where run = earlier.no;
        -- A robots.txt, or the lack of one, is trusted for a day (RFC 9309, section 2.4).
        insert into answers (run, key, is_final, attempt, requests, status, is_refusal, started_at, elapsed_ms,
                             downloaded_at, host, url, lastmod, trouble, reply, links)
        select v_run, key, true, 0, 0, status, false, started_at, 0, downloaded_at, host, url, lastmod, trouble, reply, links
        from answers a
        where run = earlier.no and is_final
          and not exists (select from run_failures f where f.run = earlier.no and f.url = a.url)
          and case when url not like '%/robots.txt' then trouble is null
                   else (trouble is null or status between 400 and 499 and status <> 429)
                        and started_at > now() - interval '1 day' end;
        insert into run_events (run, kind, message) values (v_run, 'retry', format('it retries the run %s', earlier.id));
    end if;
    perform reopen_run(v_run, p_limits);
    return v_run;
end $$;

-- Of an open run: pages a second over its latest answers, and how many more documents its page limits allow.
create function pace(p_run int, out pages_per_s double precision, out room bigint) language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    select count(*) filter (where is_final) / greatest(1, extract(epoch from now() - min(started_at))),
           greatest(0, (select sum((seed ->> 'max_pages')::bigint) from seeds where run = p_run)
                       - (select count(*) from run_documents where run = p_run))
    from (select is_final, requests, started_at, elapsed_ms from answers where run = p_run and ordinal > 0
          order by ordinal desc limit 5000) latest
    where requests > 0 and started_at + milliseconds(elapsed_ms) > now() - interval '15 seconds'
$$;

-- Every kept run, the live workers, and each open run's p_hosts busiest hosts. It reads no ended run's log, and works
-- out a cap only for the hosts that it lists.
create function activity(p_hosts int) returns json language sql stable set search_path = pgtrawl set jit = off as $$
    with waiting as materialized (
        select q.run, q.host, q.lane, j.jobs, j.are_backing_off
        from (select queue, count(*) as jobs, bool_and(coalesce(due_at > now(), false)) as are_backing_off
              from jobs group by queue) j
        join queues q on q.id = j.queue join runs r on r.no = q.run and r.state = 'open'
    ), slots as materialized (
        select host, count(*) as in_flight from live_leases group by host
    ), paused as materialized (
        select name, paused_until, pause_reason from gates where paused_until > now()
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
                                 when state = 'failed' and reason like 'verification%' then false end,
                'started_at', started_at, 'ended_at', ended_at,
                'elapsed_s', round(extract(epoch from coalesce(ended_at, now()) - started_at), 3),
                'work', case when state = 'open' and not is_walked then (
                    select json_build_object(
                        'pages_per_s', pages_per_s, 'room', room, 'stranded', stranded_manners(r.no),
                        'paused_lanes', array(select json_build_array(name, pause_reason, paused_until) from paused
                                              where name in (select lane from waiting where run = r.no) order by name))
                    from pace(r.no)) end)
            from runs r order by no desc),
        'workers', array(
            select json_build_object(
                'name', name, 'manners', manners, 'concurrency', concurrency, 'joined_at', joined_at,
                'in_flight', (select count(*) from leases where token = w.token),
                'only_run', (select id from runs where no = only_run))
            from workers w where expires_at > now() order by token),
        'hosts', array(
            select to_jsonb(h) || jsonb_build_object(
                'cap', coalesce(t.cap, 0), 'rate', 1000 / nullif(t.interval_ms, 0),
                'is_probed', exists (select from closures c join runs r on r.no = c.run and r.state = 'open'
                                     where c.gate = h.host and c.reason is null))
            from hosts h, host_terms(h.host) t order by in_flight desc, paused_until, queued desc, host),
        'host_count', (select count(distinct host) from waiting))
$$;

-- The mean number of requests in flight in each of p_steps equal spans of time, for the busiest hosts among a run's
-- latest requests. Workers' times are a few milliseconds apart, which would make peaks that never were.
create function traffic(p_run int, p_hosts int, p_steps int, p_requests int) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    with latest as materialized (
        select host, date_part('epoch', started_at) as began, date_part('epoch', started_at) + elapsed_ms / 1000 as ended
        from answers where run = p_run and ordinal > 0 and requests > 0 order by ordinal desc limit p_requests
    ), span as materialized (
        select min(began) as origin, greatest(max(ended) - min(began), 0.001) / p_steps as width, count(*) as requests
        from latest
    ), busiest as materialized (
        select host, count(*) as requests from latest group by host order by 2 desc, 1 limit p_hosts
    ), busy as (
        select host, step, sum(least(ended, origin + (step + 1) * width) - greatest(began, origin + step * width)) / width
                   as in_flight
        from latest, span,
             generate_series(floor((began - origin) / width)::int, floor((ended - origin) / width)::int) step
        where host in (select host from busiest) group by host, step, width
    ), series as (
        select host, b.requests, array_agg(coalesce(in_flight, 0) order by step) as in_flight,
               array_agg(greatest(cap_at(r, host, to_timestamp(origin + step * width)),
                                  cap_at(r, host, to_timestamp(origin + (step + 1) * width))) order by step) as cap
        from busiest b cross join generate_series(0, p_steps - 1) step left join busy using (host, step), span, runs r
        where r.no = p_run group by host, b.requests
    )
    select json_build_object(
        'from', to_timestamp(origin), 'to', to_timestamp(origin + p_steps * width), 'requests', requests,
        'host_count', (select count(distinct host) from latest),
        'hosts', array(select to_json(series) from series order by requests desc, host))
    from span where requests > 0
$$;

-- A run's failures by cause, its changes and its events: up to p_limit of each.
create function findings(p_run int, p_limit int) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    with changed as not materialized (
        select url, change, key from run_changes
        where run = p_run and base = (select coalesce(previous, 0) from runs where no = p_run)
    )
    select json_build_object(
        'causes', array(
            select json_build_object('reason', reason, 'count', count(*), 'stale', count(*) filter (where is_stale),
                                     'examples', (array_agg(url order by url collate "C"))[:3])
            from run_failures where run = p_run group by reason order by count(*) desc, reason limit p_limit),
        'change_counts', (select json_build_object('added', count(*) filter (where change = 'added'),
                                                   'changed', count(*) filter (where change = 'changed'),
                                                   'removed', count(*) filter (where change = 'removed')) from changed),
        'changes', array(
            select json_build_object('url', c.url, 'change', c.change, 'title', d.metadata ->> 'title',
                                     'content_type', d.content_type, 'sha256', encode(d.sha256, 'hex'), 'bytes', d.bytes)
            from (select * from changed order by change desc, url limit p_limit) c
            left join lateral (select * from run_documents
                               where run = p_run and left(url, 600) = left(c.url, 600) and key = c.key limit 1) d on true
            order by c.change desc, c.url),
        'events', array(select json_build_object('at', at, 'kind', kind, 'message', message)
                        from run_events where run = p_run order by id desc limit p_limit))
$$;
