-- Takes chunks out of a segment, so that no word of theirs stays. A segment that is left empty goes.
create or replace function remove_from_segment(p_segment bigint, p_slots smallint[]) returns void language plpgsql
set search_path = pgtrawl set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
    v_terms text[];
begin
    delete from search_segments where id = p_segment and chunks = cardinality(p_slots);
    if found then
        delete from search_chunks where segment = p_segment;
        delete from search_postings where segment = p_segment;
        return;
    end if;
    with gone as (
        delete from search_chunks where segment = p_segment and slot = any (p_slots) returning tokens, terms
    )
    update search_segments set chunks = chunks - cardinality(p_slots), tokens = tokens - (select sum(tokens) from gone)
    where id = p_segment
    returning array(select distinct string_to_table(terms collate "C", ' ') from gone) into v_terms;

    delete from search_postings where segment = p_segment and term = any (v_terms) and slots <@ p_slots;
    update search_postings set (slots, counts, tokens) = (
        select array_agg(slot), array_agg(count), array_agg(length)
        from (select unnest(slots) as slot, unnest(counts) as count, unnest(tokens) as length) posting
        where slot not in (select unnest(p_slots)))
    where segment = p_segment and term = any (v_terms);
end $$;
