create or replace view host_activity as
select h.host, t.cap, l.slots as in_flight, greatest(0, h.jobs - l.slots)::bigint as queued,
       case when g.paused_until > now() then g.paused_until end as paused_until,
       case when g.paused_until > now() then g.pause_reason end as pause_reason,
       1000 / nullif(t.interval_ms, 0) as rate
from (select q.host, sum((select count(*) from jobs where queue = q.id)) as jobs
      from queues q join runs r on r.no = q.run and r.state = 'open' group by q.host) h
cross join lateral host_limits(h.host) t
cross join lateral (select count(*) as slots from live_leases where host = h.host) l
left join throttles g on g.name = h.host;
