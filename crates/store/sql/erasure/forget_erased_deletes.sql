-- A delete holds its URL, so that of an erased document goes as soon as every consumer has passed it.
create or replace function forget_erased_deletes(p_corpus text) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    c_keys constant uuid[] := array(select hash::uuid from erasures where kind = 'url');
    c_through constant int := coalesce((select min(run) from positions where corpus = p_corpus), 2147483647);
begin
    if c_keys <> '{}' then
        delete from published_texts where corpus = p_corpus and key = any (c_keys) and conversion is null and touched <= c_through;
        delete from published_chunks
        where corpus = p_corpus and document = any (c_keys) and text is null and touched <= c_through;
    end if;
end $$;
