-- Of every published run that is kept, each against the one before it.
create or replace view change_history as
select c.url, c.change, c.text_changed, r.corpus, r.id as run_id, r.ended_at as published_at, c.cause
from run_changes c join runs r on r.no = c.run and c.base = r.previous
where r.state = 'published'
union all
select d.url, 'added', true, r.corpus, r.id, r.ended_at, null
from document_versions d join runs r on r.corpus = d.corpus and r.no = d.since
where r.state = 'published' and r.previous is null and not d.is_left_out;
