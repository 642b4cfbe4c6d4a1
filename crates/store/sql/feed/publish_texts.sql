-- Makes published_texts equal to a run's, writing only the rows that differ, and returns their keys. A row is touched
-- only if the view would show it otherwise: new bytes with the same text are no change.
--
-- Each document is looked up, since a join could read every corpus's rows, and this run has no statistics yet.
create or replace function publish_texts(r runs) returns uuid[] language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    v_written uuid[];
    v_lacks_text boolean;
begin
    with tonight as materialized (
        select d.key, d.url, c.key as conversion, coalesce(from_source ->> 'title', c.title) as title, c.text_sha256,
               c.metadata || from_source as metadata, s.name as seed, s.labels
        from run_documents d
        cross join lateral (select coalesce(storable_json(d.metadata), '{}') as from_source offset 0) m
        cross join lateral (select * from seed_labels(r.no) where place = seed_of(d.rank) limit 1) s
        left join lateral (select key, title, text_sha256, metadata from conversions
                           where key = (select conversion from run_texts where run = r.no and key = d.key) limit 1) c on true
        where d.run = r.no and r.text_settings is not null
    ), upserted as (
        insert into published_texts (corpus, key, touched, conversion, chunk_recipe, url, title, text_sha256, metadata,
                                     seed, labels)
        select r.corpus, n.key, case when looks_the_same then p.touched else r.no end, n.conversion, r.chunk_recipe, n.url,
               n.title, n.text_sha256, n.metadata, n.seed, n.labels
        from tonight n
        left join lateral (
            select touched, conversion, chunk_recipe,
                   (title, text_sha256, metadata, seed, labels) = (n.title, n.text_sha256, n.metadata, n.seed, n.labels)
                       as looks_the_same
            from published_texts where corpus = r.corpus and key = n.key limit 1) p on true
        where (looks_the_same, p.conversion, p.chunk_recipe) is distinct from (true, n.conversion, r.chunk_recipe)
        on conflict (corpus, key) do update
        set (touched, conversion, chunk_recipe, title, text_sha256, metadata, seed, labels) =
            (excluded.touched, excluded.conversion, excluded.chunk_recipe, excluded.title, excluded.text_sha256,
             excluded.metadata, excluded.seed, excluded.labels)
        returning key
    ), deleted as (
        update published_texts p
        set (touched, conversion, chunk_recipe, title, text_sha256, metadata) = (r.no, null, null, null, null, null)
        where corpus = r.corpus and conversion is not null and (
            r.text_settings is null or (select true from run_documents
                                        where run = r.no and left(url, 600) = left(p.url, 600) and key = p.key) is null)
        returning key
    )
    select array(select key from upserted union all select key from deleted),
           exists (select from tonight where conversion is null)
    into v_written, v_lacks_text;
    if v_lacks_text then
        raise 'a text was pruned while its run was being published; run the same command again' using errcode = 'PT010';
    end if;
    return v_written;
end $$;
