-- What each corpus's latest judged run keeps stale or holds suspect.
create or replace view stale as
select case c.subject when 'kept' then 'page' else c.subject end as subject, c.name, c.host,
       c.suspect_since is not null as suspect, c.evidence, c.since, c.until, c.documents, r.corpus, r.id as run_id
from clocks c join runs r on r.no = c.run
where r.no in (select max(no) from runs where believes_removals is not null group by corpus)
  and c.subject not in ('denied', 'hold') and not c.is_inherited and not c.is_believed
  and (c.until is null or c.until > coalesce(r.judged_as_of, r.started_at));
