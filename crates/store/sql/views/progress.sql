create or replace view progress as
select r.id as run_id, r.corpus, r.state,
       j.jobs - least(j.jobs, l.slots) + coalesce((
           select entries from backlogs where run = r.no and r.state in ('open', 'stopped') and not r.is_walked), 0) as queued,
       least(j.jobs, l.slots) as running,
       greatest(0, a.answered - f.failed) as done,
       f.failed,
       (select count(*) from run_documents where run = r.no) as documents,
       a.requests, r.reason, r.started_at, r.ended_at,
       f.stale + c.kept as stale, c.suspect
from runs r,
     lateral (select count(*) as jobs from jobs where run = r.no) j,
     lateral (select count(*) as slots from live_leases where run = r.no) l,
     lateral (select count(*) as failed, count(*) filter (where is_stale) as stale from run_failures where run = r.no) f,
     lateral (select count(*) filter (where subject = 'kept') as kept,
                     count(*) filter (where subject <> 'kept' and suspect_since is not null) as suspect
              from clocks where run = r.no and not is_inherited and not is_believed) c,
     lateral (select count(*) filter (where is_final and url not like '%/robots.txt') as answered,
                     coalesce(sum(requests), 0) as requests
              from answers where run = r.no and ordinal > 0) a
where not r.is_call;
