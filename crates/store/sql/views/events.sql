create or replace view events as
select e.at, e.kind, e.throttle as host, e.message, r.corpus, r.id as run_id
from run_events e join runs r on r.no = e.run;
