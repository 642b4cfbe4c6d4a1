-- Notes which conversion each of these documents has in an unpublished run; null for none. Where the converter failed, the
-- previous run's text stands in. Returns the key of the text that each has now.
create or replace function settle_texts(p_run int, p_keys uuid[], p_conversions uuid[])
returns table (document uuid, text_key uuid) language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    r runs;
    v_rows document_versions[];
begin
    -- Pruning must see that these conversions are named, or else have ended.
    perform pg_advisory_xact_lock_shared(lock_class('bodies'), 0);
    perform lock_log(p_run);
    select * into r from runs where no = p_run and state in ('open', 'held');
    if not found then
        return;
    end if;
    v_rows := array(
        select row(d.key, r.no, null, d.bytes, coalesce(earlier.conversion, wanted.conversion), d.is_left_out,
                   earlier.conversion is not null, d.corpus, d.url, d.sha256, d.content_type, d.source, d.seed, d.metadata,
                   d.aliases, d.labels, case when earlier.conversion is null then c.error end)::document_versions
        from unnest(p_keys, p_conversions) wanted (key, conversion)
        cross join lateral document_at(r.corpus, r.no, wanted.key) d
        left join lateral (select state, coalesce(reason, case when octet_length(markdown) = 0 then 'nothing in it is text' end) as error
                           from conversions where key = wanted.conversion limit 1) c on true
        left join lateral (
            select base.conversion from document_at(r.corpus, r.previous, wanted.key) base
            where c.state in ('failed', 'interrupted')
              and (select state = 'converted' from conversions where key = base.conversion)) earlier on true);
    perform put_documents(r, v_rows);
    return query select key, conversion from unnest(v_rows) where conversion is not null;
end $$;
