-- Of each corpus's latest run.
create or replace view failures as
select f.url, f.status, f.reason, f.is_stale as stale, r.corpus, r.id as run_id
from run_failures f join runs r on r.no = f.run
where r.no in (select max(no) from runs where not is_call group by corpus);
