-- The terms of a query in one language. English stop words go in every language, unless the query has nothing else,
-- because pages that declare another language often have English text, in which alone those words would be indexed.
create or replace function query_terms(p_query text, p_stemmer text) returns setof text language sql stable
set search_path = pgtrawl as $$
    select distinct term
    from (select word, is_telling, bool_or(is_telling) over () as has_telling
          from unnest(words_of(p_query)) word,
               lateral (select exists (select from terms_of(word, 'english_stem', true)) as is_telling) t) words,
         terms_of(word, p_stemmer::regdictionary, true)
    where is_telling or not has_telling
$$;
