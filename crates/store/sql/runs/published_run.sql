create or replace function published_run(p_corpus text) returns int language sql stable as $$
    select max(no) from pgtrawl.runs where corpus = p_corpus and state = 'published'
$$;
