-- Makes these the versions of their documents in an unpublished run. Where the previous run's says the same, that one goes
-- on. The caller holds the log.
create or replace function put_documents(r runs, p_rows document_versions[]) returns void language plpgsql
set enable_seqscan = off set jit = off as $$
begin
    if r.previous is not null then
        with compared as materialized (
            select n as wanted, base.since as base_since, base.until as base_until,
                   (base.sha256, base.content_type, base.source, base.seed, base.metadata::text, base.aliases, base.labels,
                    base.is_left_out, base.conversion, base.is_text_stale)
                   is not distinct from
                   (n.sha256, n.content_type, n.source, n.seed, n.metadata::text, n.aliases, n.labels, n.is_left_out,
                    n.conversion, n.is_text_stale) as is_as_base
            from unnest(p_rows) n left join lateral document_at(r.corpus, r.previous, n.key) base on true
        ), ended as (
            update document_versions d set until = case when not c.is_as_base then r.no end
            from compared c
            where d.key = (c.wanted).key and d.since = c.base_since and (c.base_until is null) <> c.is_as_base
        ), undone as (
            delete from document_versions d using compared c
            where d.key = (c.wanted).key and d.since = r.no and c.is_as_base
        )
        select array_agg(wanted) into p_rows from compared where not is_as_base;
    end if;
    insert into document_versions (key, since, bytes, conversion, is_left_out, is_text_stale, corpus, url, sha256,
                                   content_type, source, seed, metadata, aliases, labels, text_error)
    select key, r.no, bytes, conversion, is_left_out, is_text_stale, r.corpus, url, sha256, content_type, source, seed,
           metadata, aliases, labels, text_error
    from unnest(p_rows)
    on conflict (key, since) do update
    set (bytes, conversion, is_left_out, is_text_stale, sha256, content_type, source, seed, metadata, aliases, labels,
         text_error) =
        (excluded.bytes, excluded.conversion, excluded.is_left_out, excluded.is_text_stale, excluded.sha256,
         excluded.content_type, excluded.source, excluded.seed, excluded.metadata, excluded.aliases, excluded.labels,
         excluded.text_error);
end $$;
