-- Every version, in any corpus, of the document at p_url or with that alias, of those with the same bytes, and of web pages
-- with the same text.
create or replace function erasure_scope(p_url text) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    -- What a run has found and not yet judged may be a notice that stands on many pages.
    with unjudged as materialized (
        select no from runs where believes_removals is null and state <> 'published'
    ), named as materialized (
        select * from document_versions
        where key in (select key from document_versions where url = p_url or p_url = any (aliases))
    ), texts as materialized (
        select distinct unnest(text_hashes(reply)) as hash from page_versions
        where body in (select sha256 from named where content_type ~* 'html' and since not in (select no from unjudged))
          and (reply::json #>> '{reading,chars}')::bigint > 0
    ), copies as (
        select sha256 from named
        union
        -- Looking for the digits first spares parsing nearly every reply.
        select body from page_versions
        where reply like any (array(select '%' || hash || '%' from texts)) and text_hashes(reply) && array(select hash from texts)
    ), versions as (
        select *, true as is_named from named
        union all
        select *, false from document_versions where sha256 in (select sha256 from copies) and key not in (select key from named)
    )
    select coalesce(json_agg(json_build_object(
        'corpus', v.corpus, 'url', url, 'aliases', coalesce(aliases, '{}'), 'sha256', encode(sha256, 'hex'), 'bytes', bytes,
        'content_type', content_type, 'source', source, 'is_named', is_named,
        'is_call', exists (select from runs where corpus = v.corpus and is_call),
        'is_judged', since not in (select no from unjudged))
        order by v.corpus, url), '[]')
    from versions v
$$;
