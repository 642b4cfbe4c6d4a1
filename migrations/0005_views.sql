-- The stable interface for SQL users. A later migration may add a column at the end, and never changes one.

create view live_leases as
select l.*, w.name as worker, w.expires_at from leases l join workers w using (token) where w.expires_at > now();

create view progress as
select r.id as run_id, r.corpus, r.state,
       j.jobs - least(j.jobs, l.slots) + coalesce((
           select entries from backlogs where run = r.no and r.state in ('open', 'stopped') and not r.is_walked), 0) as queued,
       least(j.jobs, l.slots) as running,
       greatest(0, a.answered - f.failed) as done,
       f.failed,
       (select count(*) from run_documents where run = r.no) as documents,
       a.requests, r.reason, r.started_at, r.ended_at
from runs r,
     lateral (select count(*) as jobs from jobs where run = r.no) j,
     lateral (select count(*) as slots from live_leases where run = r.no) l,
     lateral (select count(*) as failed from run_failures where run = r.no) f,
     lateral (select count(*) filter (where is_final and url not like '%/robots.txt') as answered,
                     coalesce(sum(requests), 0) as requests
              from answers where run = r.no and ordinal > 0) a;

create view host_activity as
select h.host, t.cap, l.slots as in_flight, greatest(0, h.jobs - l.slots)::bigint as queued,
       case when g.paused_until > now() then g.paused_until end as paused_until,
       case when g.paused_until > now() then g.pause_reason end as pause_reason,
       1000 / nullif(t.interval_ms, 0) as rate
from (select q.host, sum((select count(*) from jobs where queue = q.id)) as jobs
      from queues q join runs r on r.no = q.run and r.state = 'open' group by q.host) h
cross join lateral host_terms(h.host) t
cross join lateral (select count(*) as slots from live_leases where host = h.host) l
left join gates g on g.name = h.host;

-- Of each corpus's latest run.
create view failures as
select f.url, f.status, f.reason, f.is_stale as stale, r.corpus, r.id as run_id
from run_failures f join runs r on r.no = f.run
where r.no in (select max(no) from runs group by corpus);

-- Of each corpus's latest published run.
create view documents as
select d.url, encode(d.sha256, 'hex') as sha256, d.bytes, d.content_type, d.source, r.corpus, r.id as run_id
from run_documents d join runs r on r.no = d.run
where r.no in (select max(no) from runs where state = 'published' group by corpus);

-- Of every published run that is kept, each against the one before it.
create view change_history as
select c.url, c.change, c.text_changed, r.corpus, r.id as run_id, r.ended_at as published_at
from run_changes c join runs r on r.no = c.run and c.base = coalesce(r.previous, 0)
where r.state = 'published';

-- Of each corpus's latest published run.
create view changes as
select url, change, text_changed, corpus, run_id from change_history
where run_id in (select distinct on (corpus) id from runs where state = 'published' order by corpus, no desc);

create view events as
select e.at, e.kind, e.gate as host, e.message, r.corpus, r.id as run_id
from run_events e join runs r on r.no = e.run;

create view attempts as
select a.url, a.host, a.attempt, a.started_at, a.elapsed_ms, a.status, a.trouble as reason, r.corpus, r.id as run_id
from answers a join runs r on r.no = a.run
where a.requests > 0 and a.ordinal > 0;
