create or replace function drop_search_index(p_corpus text) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    v_segments bigint[] := array(select id from search_segments where corpus = p_corpus);
begin
    delete from search_postings where segment = any (v_segments);
    delete from search_chunks where segment = any (v_segments);
    delete from search_segments where corpus = p_corpus;
    delete from search_indexes where corpus = p_corpus;
end $$;
