-- The mean number of requests in flight in each of p_steps equal spans of time, for the busiest hosts among a run's
-- latest requests. Workers' times are a few milliseconds apart, which would make peaks that never were.
create or replace function traffic(p_run int, p_hosts int, p_steps int, p_requests int) returns json language sql stable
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
