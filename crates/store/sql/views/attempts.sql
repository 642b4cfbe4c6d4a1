create or replace view attempts as
select a.url, a.host, a.attempt, a.started_at, a.elapsed_ms, a.status, a.error as reason, r.corpus, r.id as run_id
from answers a join runs r on r.no = a.run
where a.requests > 0;
