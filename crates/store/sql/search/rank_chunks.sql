-- The chunks with these labels that best match a query, by BM25, the best first.
--
-- Adding up a posting takes half a microsecond, and a query of common words has 300,000 in 200,000 chunks. So past
-- c_max_postings, each word gives only the chunks in which it is densest, and the best of those are scored in full.
--
-- Every statistic is taken over the segments that have the labels, so a score tells nothing of other documents.
create or replace function rank_chunks(p_corpus text, p_query text, p_labels jsonb, p_limit int)
returns table (place bigint, document uuid, id text, score real) language plpgsql stable
set search_path = pgtrawl set jit = off set enable_seqscan = off set enable_bitmapscan = off
set work_mem = '64MB' as $$
declare
    c_max_query_characters constant int := 1000;
    c_max_hits constant int := 1000;
    -- BM25's customary k1 and b.
    c_saturation constant float8 := 1.2;
    c_length_weight constant float8 := 0.75;
    c_max_postings constant float8 := 40000;
    c_candidates constant int := 200;
    v_chunks float8;
    v_base float8 := c_saturation * (1 - c_length_weight);
    v_per_token float8;
begin
    if not exists (select from search_indexes where corpus = p_corpus) then
        raise 'the corpus % has no search index; check its name, or ingest it with --search', quote_nullable(p_corpus)
              using errcode = 'PT010';
    elsif length(p_query) > c_max_query_characters then
        raise 'the query has over % characters; ask a shorter one', c_max_query_characters using errcode = 'PT010';
    elsif (p_limit between 1 and c_max_hits) is not true then
        raise 'max_hits is %; give a number from 1 to %', p_limit, c_max_hits using errcode = 'PT010';
    elsif jsonb_typeof(p_labels) is distinct from 'object' then
        raise 'labels is no JSON object; give one such as {"access": "staff"}, or {} for all documents'
              using errcode = 'PT010';
    end if;
    select sum(chunks), c_saturation * c_length_weight * sum(chunks) / greatest(1, sum(tokens)) into v_chunks, v_per_token
    from search_segments where corpus = p_corpus and labels @> p_labels;

    return query
    with languages as materialized (
        select array(select query_terms(p_query, stemmer)) as terms, array_agg(s.id) as segments
        from search_segments s where corpus = p_corpus and labels @> p_labels group by stemmer
    ), postings as materialized (
        -- A slice reads a stored array once, and not at each use.
        select segment, term, slots[:], counts[:], tokens[:], sum(cardinality(slots)) over (partition by term) as chunks,
               sum(cardinality(slots)) over () as all_postings, dense_rank() over (order by term) as term_no
        from languages, unnest(segments) wanted,
             lateral (select * from search_postings where segment = wanted and term = any (terms) offset 0) p
    ), weighted as materialized (
        select segment, slots, counts, tokens, (c_saturation + 1) * ln((v_chunks + 1) / (chunks + 0.5)) as weight,
               case when all_postings <= c_max_postings then cardinality(slots)
                    else ceil(cardinality(slots) * c_max_postings / max(term_no) over () / chunks)::int end as head
        from postings
    ), candidates as materialized (
        select key / 65536 as segment, array_agg((key % 65536)::smallint) as wanted
        from (select key
              from (select segment * 65536 + unnest(slots[:head]) as key, unnest(counts[:head]) as count,
                           unnest(tokens[:head]) as length, weight from weighted) matches
              group by key order by sum(weight * count / (count + v_base + v_per_token * length))::real desc, key
              limit greatest(p_limit, c_candidates)) best
        group by 1
    ), scored as (
        select segment, slot, sum(weight * counts[at] / (counts[at] + v_base + v_per_token * tokens[at]))::real as score
        from candidates join weighted using (segment), unnest(wanted) slot, array_position(slots, slot) at
        group by segment, slot order by 3 desc, 1, 2 limit p_limit
    )
    select row_number() over (order by s.score desc, s.segment, s.slot), c.document, c.id, s.score
    from scored s, lateral (select * from search_chunks where segment = s.segment and slot = s.slot limit 1) c;
end $$;
