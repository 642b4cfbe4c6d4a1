-- Indexes these published chunks, which have one language and one set of labels, as a new segment.
create or replace function add_segment(p_corpus text, p_labels jsonb, p_stemmer text, p_documents uuid[], p_ids text[],
                                       p_stamps uuid[])
returns void language plpgsql
set search_path = pgtrawl set jit = off set work_mem = '256MB' set enable_seqscan = off set enable_hashjoin = on
set plan_cache_mode = force_generic_plan as $$
declare
    -- The most that a smallint holds.
    c_most constant int := 32767;
    v_stemmer regdictionary := p_stemmer;
    v_segment bigint;
    v_texts text[];
    v_tokens int[];
    v_terms text[];
    v_occurrences bigint[];
begin
    select array_agg(c.text), array_agg(least(c.tokens, c_most)) into v_texts, v_tokens
    from unnest(p_documents, p_ids) wanted (document, id),
         -- The title and the headings, with which `embed_text` begins, count twice. The title that a source gives, such as
         -- a logbook entry's subject, may be in no text.
         lateral (select concat_ws(' ', nullif((select title from published_texts where corpus = p_corpus and key = document),
                                               title),
                                   case when title <> '' or headings <> '{}' then split_part(embed_text, E'\n\n', 1) end,
                                   embed_text) as text, tokens
                  from published_chunks
                  where corpus = p_corpus and document = wanted.document and id = wanted.id limit 1) c;
    insert into search_segments (corpus, labels, stemmer, chunks, tokens)
    select p_corpus, p_labels, p_stemmer, count(*), sum(tokens) from unnest(v_tokens) tokens
    returning id into v_segment;

    -- Numbers are several times cheaper to group and sort than terms. So a term stands for its place in `v_terms`, and an
    -- occurrence is one number: that place, and then the slot in the lowest 16 bits.
    with words as materialized (
        select word, array_agg(slot) as slots
        from (select slot::smallint, unnest(words_of(text)) as word from unnest(v_texts) with ordinality t (text, slot)) w
        group by word
    ), placed as materialized (
        select term, dense_rank() over (order by term) as place, slots
        from (select term collate "C", slots from words, terms_of(word, v_stemmer, false)) t
    )
    select array(select distinct on (place) term from placed order by place),
           array(select (place << 16) + unnest(slots) from placed)
    into v_terms, v_occurrences;

    -- Sorting the occurrences is cheaper than hashing them, and leaves the postings nearly in order.
    with counted as materialized (
        select (occurrence >> 16)::int as place, (occurrence & 65535)::smallint as slot, least(count(*), c_most)::smallint as count
        from (select unnest(v_occurrences) as occurrence order by 1) o group by occurrence
    ), postings as (
        insert into search_postings (segment, term, slots, counts, tokens)
        select v_segment, v_terms[place], array_agg(slot), array_agg(count), array_agg(v_tokens[slot]::smallint)
        from (select * from counted order by place, v_tokens[slot] / count) densest_first
        group by place
    )
    insert into search_chunks (segment, slot, corpus, document, id, stamp, tokens, terms)
    select v_segment, slot, p_corpus, document, id, stamp, tokens, coalesce(terms, '')
    from unnest(p_documents, p_ids, p_stamps, v_tokens) with ordinality c (document, id, stamp, tokens, slot)
    left join (select slot, string_agg(v_terms[place], ' ') as terms from counted group by slot) t using (slot);
end $$;
