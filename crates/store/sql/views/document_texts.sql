-- Of each corpus's latest published run, if that keeps text.
create or replace view document_texts as
select t.url, t.title, c.markdown, encode(t.text_sha256, 'hex') as text_sha256, t.metadata, t.seed, t.corpus,
       head.id as run_id, t.labels
from published_texts t
join conversions c on c.key = t.conversion
join (select distinct on (corpus) corpus, id from publications order by corpus, run desc) head using (corpus);
