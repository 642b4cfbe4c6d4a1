-- The publication that a batch is read from. An empty batch would look like a feed that has run dry, so a corpus
-- without what is asked for is an error.
create or replace function feed_head(p_corpus text, p_needs_chunks boolean) returns publications language plpgsql stable
set search_path = pgtrawl as $$
declare
    head publications;
begin
    select * into head from publications where corpus = p_corpus order by run desc limit 1;
    if not found then
        raise 'the corpus % has no published run; check its name, or ingest it with --text or --chunks',
              quote_nullable(p_corpus) using errcode = 'PT010';
    elsif not (case when p_needs_chunks then head.has_chunks else head.has_texts end) then
        raise 'the published run of the corpus % has no %; ingest it with --%', quote_literal(p_corpus),
              case when p_needs_chunks then 'chunks' else 'text' end,
              case when p_needs_chunks then 'chunks' else 'text' end using errcode = 'PT010';
    end if;
    return head;
end $$;
