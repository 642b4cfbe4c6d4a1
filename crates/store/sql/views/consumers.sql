-- Each reader of a feed. `lag_s` is the age of the oldest change that waits for it.
create or replace view consumers as
select p.corpus, p.consumer, (select id from publications where run = p.run) as run_id, p.acknowledged_at,
       t.pending as pending_documents, c.pending as pending_chunks,
       coalesce((select round(extract(epoch from now() - published_at), 3)::double precision from publications
                 where run = least(t.oldest, c.oldest)), 0) as lag_s
from positions p,
     lateral (select count(*) as pending, min(touched) as oldest from published_texts
              where corpus = p.corpus and touched > 0 and touched > p.run) t,
     lateral (select count(*) as pending, min(touched) as oldest from published_chunks
              where corpus = p.corpus and touched > 0 and touched > p.run) c;
