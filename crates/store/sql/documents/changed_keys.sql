-- The documents whose version is not the same in two runs of a corpus, and perhaps a few that changed back.
create or replace function changed_keys(p_corpus text, p_one int, p_other int) returns setof uuid language sql stable as $$
    select key from pgtrawl.document_versions
    where corpus = p_corpus and since > least(p_one, p_other) and since <= greatest(p_one, p_other)
    union
    select key from pgtrawl.document_versions
    where corpus = p_corpus and until > least(p_one, p_other) and until <= greatest(p_one, p_other)
$$;
