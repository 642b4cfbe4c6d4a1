-- Those of these URLs that are documents of a run, in the order given.
create or replace function documents_at(p_run int, p_urls text[]) returns table (
    url text, sha256 bytea, bytes bigint, content_type text, source text, metadata json, aliases text[], labels jsonb,
    seed int, is_left_out boolean, conversion uuid, is_own boolean
) language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    select d.url, d.sha256, d.bytes, d.content_type, d.source, d.metadata, d.aliases, nullif(d.labels, '{}'), s.place,
           d.is_left_out, d.conversion, d.since = p_run
    from unnest(p_urls) with ordinality wanted (url, place)
    cross join lateral document_at((select corpus from runs where no = p_run), p_run, key_of(wanted.url)) d
    left join lateral seed_position(p_run, d.seed) s on true
    where not d.is_left_out order by wanted.place
$$;
