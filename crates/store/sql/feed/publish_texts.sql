-- Makes published_texts equal to a run's, writing only the rows that differ, and returns their keys. A row is touched
-- only if the view would show it otherwise: new bytes with the same text are no change.
--
-- Only the documents that the run changed are looked at, unless it derives texts otherwise than the run before it.
create or replace function publish_texts(r runs) returns uuid[] language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    v_keys uuid[];
    v_written uuid[];
    v_incomplete text;
begin
    if exists (select from runs base
               where base.no = r.previous and (base.text_settings, base.chunk_recipe, base.release)
                     is not distinct from (r.text_settings, r.chunk_recipe, r.release)) then
        v_keys := array(select changed_keys(r.corpus, r.no, r.previous));
    else
        v_keys := array(select key from documents_of(r.no) union select key from published_texts where corpus = r.corpus);
    end if;
    with tonight as materialized (
        select wanted as key, d.url, c.key as conversion, coalesce(from_source ->> 'title', c.title) as title, c.text_sha256,
               c.metadata || from_source as metadata, d.seed, d.labels
        from unnest(v_keys) wanted
        left join lateral document_at(r.corpus, r.no, wanted) d on not d.is_left_out and r.text_settings is not null
        cross join lateral (select coalesce(storable_json(d.metadata), '{}') as from_source offset 0) m
        left join lateral (select key, title, text_sha256, metadata from conversions where key = d.conversion limit 1) c on true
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
        where n.url is not null
          and (looks_the_same, p.conversion, p.chunk_recipe) is distinct from (true, n.conversion, r.chunk_recipe)
        on conflict (corpus, key) do update
        set (touched, conversion, chunk_recipe, title, text_sha256, metadata, seed, labels) =
            (excluded.touched, excluded.conversion, excluded.chunk_recipe, excluded.title, excluded.text_sha256,
             excluded.metadata, excluded.seed, excluded.labels)
        returning key
    ), deleted as (
        update published_texts
        set (touched, conversion, chunk_recipe, title, text_sha256, metadata) = (r.no, null, null, null, null, null)
        where corpus = r.corpus and key = any (array(select key from tonight where url is null)) and conversion is not null
        returning key
    )
    select array(select key from upserted union all select key from deleted),
           (select min(url) from tonight n
            where url is not null and (conversion is null or r.chunk_recipe is not null and (
                select true from chunkings where conversion = n.conversion and recipe = r.chunk_recipe) is null))
    into v_written, v_incomplete;
    if v_incomplete is not null then
        raise 'the text or the chunks of % were pruned while its run was being published; run the same command again',
              v_incomplete using errcode = 'PT010';
    end if;
    return v_written;
end $$;
