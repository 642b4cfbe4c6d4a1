-- What `pending` is for documents.
create or replace function pending_chunks(p_corpus text, p_consumer text)
returns table (op text, id text, url text, "position" int, text text, tokens int, headings text[], link text, corpus text,
               run_id uuid, labels jsonb, title text, embed_text text, embed_sha256 text)
language plpgsql stable security definer set search_path = pgtrawl, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    head publications := feed_head(p_corpus, true);
    v_position int := coalesce((select p.run from positions p where p.corpus = p_corpus and p.consumer = p_consumer), 0);
begin
    return query
    select case when c.text is null then 'delete' else 'upsert' end, c.id, c.url collate "default", c.position, c.text,
           c.tokens, c.headings, c.link, c.corpus, head.id, c.labels, c.title, c.embed_text, encode(c.embed_sha256, 'hex')
    from published_chunks c where c.corpus = p_corpus and c.touched > 0 and c.touched > v_position
    order by c.url, c.position, c.id;
end $$;
revoke execute on function pending_chunks(text, text) from public;
