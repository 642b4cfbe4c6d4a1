-- All that is recorded for some requests: whether p_run answered each, its own version of the page, and that of p_base.
-- `place` counts the requests from 1. One of which nothing is known has no row.
create or replace function recorded(p_run int, p_base int, p_keys uuid[], p_other_keys uuid[]) returns table (
    own_key uuid, own_url text, own_status smallint, own_error text, own_failure text, own_reply text, own_links bytea,
    base_key uuid, base_url text, base_status smallint, base_error text, base_failure text, base_reply text,
    base_links bytea,
    place bigint, is_answered boolean, lastmod text, current_at_us bigint
) language plpgsql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    v_corpus text;
    v_trusted_since timestamptz;
begin
    select corpus, trusted_since into v_corpus, v_trusted_since from runs where no = coalesce(p_run, p_base);
    return query
    select own.key, own.url, own.status, own.error, own.failure, own.reply, own.links,
           base.key, base.url, base.status, base.error, base.failure, base.reply, base.links,
           wanted.place, a.key is not null, base.lastmod,
           case when base.downloaded_at > v_trusted_since then (date_part('epoch', base.checked_at) * 1e6)::bigint end
    from unnest(p_keys, p_other_keys) with ordinality wanted (key, other_key, place)
    left join lateral final_answer(p_run, wanted.key) a on true
    left join lateral (select * from own_page(p_run, wanted.key) where a.key is not null offset 0) own on true
    left join lateral page_at(v_corpus, p_base, wanted.key, wanted.other_key) base on true
    where a.key is not null or base.key is not null;
end $$;
