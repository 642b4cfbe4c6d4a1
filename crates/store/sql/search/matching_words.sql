-- The words of a document's chunk that a query found, in lower case, so that they can be marked.
create or replace function matching_words(p_text text, p_query text, p_language text) returns text[] language sql stable
set search_path = pgtrawl as $$
    select array(select distinct piece
                 from (select distinct unnest(words_of(p_text)) as word) words, terms_of(word, stemmer::regdictionary, false)
                 where term in (select query_terms(p_query, stemmer)))
    from stemmer_of(p_language) stemmer
$$;
