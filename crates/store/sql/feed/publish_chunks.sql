-- Makes the published chunks of these documents follow their rows of published_texts. A new position alone touches none.
create or replace function publish_chunks(r runs, p_documents uuid[]) returns void language plpgsql
set search_path = pgtrawl set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
    d published_texts;
begin
    if r.chunk_recipe is null and not exists (select from published_chunks where corpus = r.corpus) then
        return;
    end if;
    for d in select t.* from unnest(p_documents) wanted,
                 lateral (select * from published_texts where corpus = r.corpus and key = wanted limit 1) t
    loop
        with tonight as materialized (
            select c.* from chunkings,
                 json_to_recordset(chunks::json) c (id text, position int, tokens int, headings text[], link text, text text,
                                                    title text, embed_text text, embed_sha256 text)
            where conversion = d.conversion and recipe = d.chunk_recipe
        ), deleted as (
            update published_chunks
            set (touched, position, tokens, headings, link, text, title, embed_text, embed_sha256) =
                (r.no, null, null, null, null, null, null, null, null)
            where corpus = r.corpus and document = d.key and text is not null and id not in (select id from tonight)
        )
        insert into published_chunks as known (corpus, document, id, touched, url, position, tokens, headings, link,
                                               labels, text, title, embed_text, embed_sha256)
        select r.corpus, d.key, id, r.no, d.url, position, tokens, headings, link, d.labels, text, title, embed_text,
               decode(embed_sha256, 'hex')
        from tonight
        on conflict (corpus, document, id) do update
        set (position, tokens, headings, link, labels, title, embed_sha256) =
                (excluded.position, excluded.tokens, excluded.headings, excluded.link, excluded.labels, excluded.title,
                 excluded.embed_sha256),
            text = coalesce(known.text, excluded.text),
            embed_text = case when known.embed_sha256 = excluded.embed_sha256 then known.embed_text else excluded.embed_text end,
            touched = case when (known.tokens, known.link, known.labels, known.title, known.embed_sha256)
                                = (excluded.tokens, excluded.link, excluded.labels, excluded.title, excluded.embed_sha256)
                           then known.touched else r.no end
        where (known.position, known.tokens, known.link, known.labels, known.title, known.embed_sha256) is distinct from
              (excluded.position, excluded.tokens, excluded.link, excluded.labels, excluded.title, excluded.embed_sha256);
    end loop;
end $$;
