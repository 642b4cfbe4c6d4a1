-- Of every published run that is kept, each against the one before it.
create or replace view change_history as
select c.url, c.change, c.text_changed, r.corpus, r.id as run_id, r.ended_at as published_at, c.cause
from run_changes c join runs r on r.no = c.run and c.base = coalesce(r.previous, 0)
where r.state = 'published';
