-- Today's state of every document that was touched since a consumer's position, all from one snapshot.
create or replace function pending(p_corpus text, p_consumer text)
returns table (op text, url text, title text, markdown text, text_sha256 text, metadata jsonb, seed text, corpus text,
               run_id uuid, labels jsonb)
language plpgsql stable security definer set search_path = pgtrawl, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    head publications := feed_head(p_corpus, false);
    v_position int := coalesce((select p.run from positions p where p.corpus = p_corpus and p.consumer = p_consumer), 0);
begin
    return query
    select case when t.conversion is null then 'delete' else 'upsert' end, t.url collate "default", t.title,
           (select c.markdown from conversions c where c.key = t.conversion), encode(t.text_sha256, 'hex'), t.metadata,
           t.seed, t.corpus, head.id, t.labels
    from published_texts t where t.corpus = p_corpus and t.touched > 0 and t.touched > v_position order by t.url;
end $$;
-- It runs with its owner's rights, so that a consumer's role needs a grant on it and on no private table.
revoke execute on function pending(text, text) from public;
