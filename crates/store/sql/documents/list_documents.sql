-- A page of a corpus's published documents in bytewise order of URL, of one source unless p_seed is null, and with all
-- of p_labels. What comes of a document's text is null where the corpus keeps none.
create or replace function list_documents(p_corpus text, p_seed text, p_labels jsonb, p_after text, p_limit int)
returns table (url text, title text, seed text, labels jsonb, bytes bigint, chunks bigint, text_bytes int, language text)
language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    select d.url, coalesce(t.title, storable_json(d.metadata) ->> 'title'), d.seed, d.labels, d.bytes,
           case when t.chunk_recipe is not null then (
               select count(*) from published_chunks where corpus = p_corpus and document = d.key and text is not null) end,
           (select octet_length(markdown) from conversions where key = t.conversion), t.metadata ->> 'language'
    from (select v.* from document_versions v
          where corpus = p_corpus and since <= (select published_run(p_corpus))
            and (until is null or until > (select published_run(p_corpus)))
            and left(url, 600) >= left(p_after, 600) and url > p_after and not is_left_out
            and (p_seed is null or v.seed = p_seed) and v.labels @> p_labels
          order by left(url, 600), url limit p_limit) d
    left join lateral (select * from published_texts where corpus = p_corpus and key = d.key limit 1) t on true
    order by d.url
$$;
