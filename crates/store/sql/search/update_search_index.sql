-- Makes a corpus's keyword index follow the published chunks of these documents. It builds or drops the whole index
-- when the published run's settings ask for that. Call it under the corpus's lock, after the chunks are written.
create or replace function update_search_index(p_corpus text, p_documents uuid[]) returns void language plpgsql
set search_path = pgtrawl set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
    -- A larger segment has more repeated words, and so is cheaper to build, but dearer to take a chunk out of.
    c_segment_chunks constant int := 4096;
    v_chunks int;
    g record;
    s record;
begin
    if (select (text_settings -> 'search')::boolean from runs where no = published_run(p_corpus)) is not true then
        perform drop_search_index(p_corpus);
        return;
    end if;
    insert into search_indexes values (p_corpus) on conflict do nothing;
    if found then
        p_documents := array(select key from published_texts where corpus = p_corpus and conversion is not null order by url);
    end if;

    perform remove_from_segment(segment, array_agg(slot))
    from unnest(p_documents) wanted,
         lateral (select segment, slot from search_chunks where document = wanted and corpus = p_corpus
                    and (id, stamp) not in (select id, stamp from searchable_chunks(p_corpus, wanted)) offset 0) outdated
    group by segment;

    for g in
        select labels, stemmer_of(language) as stemmer, array_agg(document order by place, position) as documents,
               array_agg(id order by place, position) as ids, array_agg(stamp order by place, position) as stamps
        from unnest(p_documents) with ordinality wanted (document, place),
             lateral (select * from searchable_chunks(p_corpus, wanted.document)
                      where id not in (select id from search_chunks where document = wanted.document and corpus = p_corpus)
                      offset 0) missing
        group by labels, language
    loop
        -- A small segment is built again with the new chunks if it has no more than they are. So nights leave few
        -- segments behind, and a chunk is indexed again only a logarithmic number of times.
        v_chunks := cardinality(g.ids);
        for s in select id, chunks from search_segments
                 where corpus = p_corpus and labels = g.labels and stemmer = g.stemmer and chunks <= c_segment_chunks / 4
                 order by chunks
        loop
            exit when s.chunks > v_chunks;
            v_chunks := v_chunks + s.chunks;
            select g.documents || array_agg(document), g.ids || array_agg(id), g.stamps || array_agg(stamp)
            into g.documents, g.ids, g.stamps from search_chunks where segment = s.id;
            perform remove_from_segment(s.id, array(select slot from search_chunks where segment = s.id));
        end loop;
        for v_first in 1..v_chunks by c_segment_chunks loop
            perform add_segment(p_corpus, g.labels, g.stemmer, g.documents[v_first:v_last], g.ids[v_first:v_last],
                                g.stamps[v_first:v_last])
            from (select v_first + c_segment_chunks - 1 as v_last) part;
        end loop;
    end loop;
end $$;
