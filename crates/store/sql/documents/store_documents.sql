-- Stores documents that a walk found, or that a judgement has revised. The caller holds the log.
--
-- A planner cannot know a document's aliases and labels, or whether it is left out, so the previous run's stand until the
-- judgement. The same bytes keep their text until the run's texts are settled.
create or replace function store_documents(r runs, p_documents json, p_is_judged boolean) returns void
language plpgsql
set enable_seqscan = off set jit = off as $$
begin
    perform put_documents(r, array(
        select row(d.key, r.no, null, d.bytes, same.conversion, coalesce(earlier.is_left_out, d.is_left_out),
                   coalesce(same.is_text_stale, false), r.corpus, d.url, decode(d.sha256, 'hex'), d.content_type, d.source,
                   d.seed, d.metadata::json, coalesce(earlier.aliases, d.aliases), coalesce(earlier.labels, d.labels, '{}'),
                   same.text_error)::document_versions
        from json_to_recordset(p_documents) d (
            key uuid, bytes bigint, is_left_out boolean, url text, sha256 text, content_type text, source text, seed text,
            metadata text, aliases text[], labels jsonb)
        left join lateral (select * from document_at(r.corpus, r.previous, d.key) where r.previous is not null offset 0) base
            on true
        left join lateral (select base.is_left_out, base.aliases, base.labels where not p_is_judged) earlier on true
        left join lateral (select base.conversion, base.is_text_stale, base.text_error
                           where base.sha256 = decode(d.sha256, 'hex') and not d.is_left_out) same on true));
end $$;
