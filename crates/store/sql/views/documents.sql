-- Of each corpus's latest published run.
create or replace view documents as
select d.url, encode(d.sha256, 'hex') as sha256, d.bytes, d.content_type, d.source, r.corpus, r.id as run_id,
       coalesce(d.aliases, '{}') as aliases, d.labels
from document_versions d join runs r on r.corpus = d.corpus and d.since <= r.no and (d.until is null or d.until > r.no)
where r.no in (select max(no) from runs where state = 'published' group by corpus) and not d.is_left_out;
