-- A part of what `pending` or `pending_chunks` returns, as JSON. The last row of a full page has a cursor.
--
-- A cursor holds the position and the run of the batch's first page. If a run is published between two pages, the rows
-- go on naming the earlier one, so that what the later one touched comes again in the next batch.
create or replace function feed_page(p_corpus text, p_consumer text, p_chunks boolean, p_cursor jsonb, p_limit int)
returns table (change json, cursor json) language plpgsql stable
set search_path = pgtrawl set jit = off set plan_cache_mode = force_custom_plan as $$
declare
    -- A page ends with the row that passes this much text.
    c_page_bytes constant int := 4 << 20;
    head publications := feed_head(p_corpus, p_chunks);
    v_position int := coalesce((p_cursor ->> 'position')::int,
                               (select run from positions where corpus = p_corpus and consumer = p_consumer), 0);
    v_run_id uuid := coalesce((p_cursor ->> 'run_id')::uuid, head.id);
    v_document uuid := coalesce(p_cursor ->> 'document', repeat('0', 32));
    v_chunk text := coalesce(p_cursor ->> 'chunk', '');
    v_bytes bigint := 0;
begin
    for v_document, v_chunk, change in
        (select key, '', (select to_json(r) from (
             select case when conversion is null then 'delete' else 'upsert' end as op, url, title,
                    (select markdown from conversions where key = t.conversion), encode(text_sha256, 'hex') as text_sha256,
                    metadata, seed, corpus, v_run_id as run_id, labels) r)
         from published_texts t
         where not p_chunks and corpus = p_corpus and touched > 0 and touched > v_position and key > v_document
         order by key limit p_limit)
        union all
        (select document, id, (select to_json(r) from (
             select case when text is null then 'delete' else 'upsert' end as op, id, url, position, text, tokens, headings,
                    link, corpus, v_run_id as run_id, labels, title, embed_text,
                    encode(embed_sha256, 'hex') as embed_sha256) r)
         from published_chunks
         where p_chunks and corpus = p_corpus and touched > 0 and touched > v_position
           and (document, id) > (v_document, v_chunk)
         order by document, id limit p_limit)
    loop
        v_bytes := v_bytes + octet_length(change::text);
        p_limit := p_limit - 1;
        if p_limit = 0 or v_bytes > c_page_bytes then
            cursor := json_build_object('position', v_position, 'run_id', v_run_id, 'document', v_document, 'chunk', v_chunk);
        end if;
        return next;
        exit when cursor is not null;
    end loop;
end $$;
