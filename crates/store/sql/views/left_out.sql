-- What a rule keeps out of each corpus's latest published run.
create or replace view left_out as
select o.url, o.cause, o.detail, r.corpus, r.id as run_id, o.seed
from omissions o join runs r on r.corpus = o.corpus and o.since <= r.no and (o.until is null or o.until > r.no)
where r.no in (select max(no) from runs where state = 'published' group by corpus);
