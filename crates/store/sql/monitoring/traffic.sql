-- The mean number of requests in flight in each of p_steps equal spans of time, for the busiest hosts among a run's
-- latest requests.
--
-- A step has the cap under which its oldest request began, since a lowered cap ends no request. Slots hold every request
-- to that cap, but its start is worked out when its batch is stored, and is some milliseconds off. So a mean above the
-- cap shows only that two times overlap, and is cut to it.
create or replace function traffic(p_run int, p_hosts int, p_steps int, p_requests int) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    with latest as materialized (
        select host, date_part('epoch', started_at) as began, date_part('epoch', started_at) + elapsed_ms / 1000 as ended
        from answers where run = p_run and requests > 0 order by ordinal desc limit p_requests
    ), span as materialized (
        select min(began) as origin, greatest(max(ended) - min(began), 0.001) / p_steps as width, count(*) as requests
        from latest
    ), busiest as materialized (
        select host, count(*) as requests from latest group by host order by 2 desc, 1 limit p_hosts
    ), busy as (
        select host, step, sum(least(ended, origin + (step + 1) * width) - greatest(began, origin + step * width)) / width
                   as in_flight, min(began) as first_began
        from latest, span,
             generate_series(floor((began - origin) / width)::int, floor((ended - origin) / width)::int) step
        where host in (select host from busiest) group by host, step, width
    ), series as (
        select host, b.requests, array_agg(least(coalesce(in_flight, 0), cap) order by step) as in_flight,
               array_agg(cap order by step) as cap
        from busiest b cross join generate_series(0, p_steps - 1) step left join busy using (host, step), span, runs r,
             lateral (select greatest(cap_at(r, host, to_timestamp(least(first_began, origin + step * width))),
                                      cap_at(r, host, to_timestamp(origin + (step + 1) * width))) as cap offset 0) c
        where r.no = p_run group by host, b.requests
    )
    select json_build_object(
        'from', to_timestamp(origin), 'to', to_timestamp(origin + p_steps * width), 'requests', requests,
        'host_count', (select count(distinct host) from latest),
        'hosts', array(select to_json(series) from series order by requests desc, host))
    from span where requests > 0
$$;
