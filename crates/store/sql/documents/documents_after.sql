-- A page in bytewise order of URL. Without the settings, stale statistics would have each page sort the whole run.
create or replace function documents_after(p_run int, p_after text, p_limit int, p_with_left_out boolean) returns table (
    url text, sha256 bytea, bytes bigint, content_type text, source text, metadata json, aliases text[], labels jsonb,
    seed int, is_left_out boolean, conversion uuid, is_own boolean
) language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    select d.url, d.sha256, d.bytes, d.content_type, d.source, d.metadata, d.aliases, nullif(d.labels, '{}'), s.place,
           d.is_left_out, d.conversion, d.since = p_run
    from documents_of(p_run) d left join lateral seed_position(p_run, d.seed) s on true
    where left(d.url, 600) >= left(p_after, 600) and d.url > p_after and (p_with_left_out or not d.is_left_out)
    order by left(d.url, 600), d.url limit p_limit
$$;
