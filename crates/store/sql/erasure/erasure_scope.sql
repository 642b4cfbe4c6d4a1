-- Every version, in any corpus, of the document at p_url or with that alias, and of those with the same bytes.
create or replace function erasure_scope(p_url text) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    with named as materialized (
        select * from document_versions
        where key in (select key from document_versions where url = p_url or p_url = any (aliases))
    ), versions as (
        select *, true as is_named from named
        union all
        select *, false from document_versions where sha256 in (select sha256 from named) and key not in (select key from named)
    )
    select coalesce(json_agg(json_build_object(
        'corpus', v.corpus, 'url', url, 'aliases', coalesce(aliases, '{}'), 'sha256', encode(sha256, 'hex'), 'bytes', bytes,
        'content_type', content_type, 'source', source, 'is_named', is_named,
        'is_call', exists (select from runs where corpus = v.corpus and is_call),
        -- What a run has found and not yet judged may be a notice that stands on many pages.
        'is_judged', not exists (select from runs where no = since and believes_removals is null and state <> 'published'))
        order by v.corpus, url), '[]')
    from versions v
$$;
