-- The version of a document in a run, even if it is left out. `offset 0` is there for the reason that `page_at` gives.
create or replace function document_at(p_corpus text, p_run int, p_key uuid) returns setof document_versions
language sql stable as $$
    select * from (select * from pgtrawl.document_versions where key = p_key offset 0) v
    where corpus = p_corpus and since <= p_run and (until is null or until > p_run)
    limit 1
$$;
