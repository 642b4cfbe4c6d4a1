create or replace view progress as
select r.id as run_id, r.corpus, r.state,
       j.jobs - least(j.jobs, l.slots)
           + coalesce(case when r.state in ('open', 'stopped') and not r.is_walked then t.backlog end, 0) as queued,
       least(j.jobs, l.slots) as running,
       greatest(0, a.answered + coalesce(t.reused, 0) - f.failed) as done,
       f.failed,
       -- A first run has only what it found itself, which can be counted at any moment.
       case when r.previous is null and r.state in ('open', 'stopped') and not r.is_walked
            then (select count(*) from document_versions where corpus = r.corpus and since = r.no)
            else coalesce(t.documents, 0) end as documents,
       a.requests, r.reason, r.started_at, r.ended_at,
       f.stale + c.kept as stale, c.suspect
from runs r left join tallies t on t.run = r.no,
     lateral (select count(*) as jobs from jobs where run = r.no) j,
     lateral (select count(*) as slots from live_leases where run = r.no) l,
     lateral (select count(*) as failed, count(*) filter (where is_stale) as stale from run_failures where run = r.no) f,
     lateral (select count(*) filter (where subject = 'kept') as kept,
                     count(*) filter (where subject in ('line', 'source', 'page') and suspect_since is not null) as suspect
              from clocks where run = r.no and not is_inherited and not is_believed) c,
     lateral (select count(*) filter (where is_final and not is_robots_txt) as answered, coalesce(sum(requests), 0) as requests
              from answers where run = r.no) a
where not r.is_call;
