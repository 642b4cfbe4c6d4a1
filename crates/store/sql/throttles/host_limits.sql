-- The cap and pace of a host: the strictest of the open runs that use it. The interval is the longer of what the
-- rate and the Crawl-delay ask for.
create or replace function host_limits(
    p_host text, out cap int, out interval_ms double precision, out rate_interval_ms double precision, out delay_ms bigint
)
language plpgsql stable as $$
declare
    -- A halved cap regains one slot in this time, so that a host that pushed back is not rushed again.
    c_recovery_s constant int := 10;
begin
    select min(pgtrawl.cap_in(r.limits, p_host)),
           max(q.crawl_delay_ms), max(greatest(0, 1000 / nullif(coalesce(
               r.limits -> 'hosts' -> p_host ->> 'rate',
               r.limits ->> 'rate',
               case when not q.is_loopback then r.limits ->> 'default_rate' end)::double precision, 0)))
    into cap, delay_ms, rate_interval_ms
    from pgtrawl.queues q, lateral (select limits from pgtrawl.runs where no = q.run and state = 'open' limit 1) r
    where q.host = p_host;
    interval_ms := greatest(delay_ms, rate_interval_ms);
    if cap is not null then
        cap := least(cap, (
            select throttled_cap + floor(greatest(0, extract(epoch from now() - throttled_at)) / c_recovery_s)
            from pgtrawl.throttles where name = p_host));
    end if;
end $$;
