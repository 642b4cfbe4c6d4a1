-- Of each corpus's latest published run, if that keeps chunks.
create or replace view chunks as
select c.id, c.url, c.position, c.text, c.tokens, c.headings, c.link, c.corpus, head.id as run_id, c.labels, c.title,
       c.embed_text, encode(c.embed_sha256, 'hex') as embed_sha256
from published_chunks c
join (select distinct on (corpus) corpus, id from publications order by corpus, run desc) head using (corpus)
where c.text is not null;
