-- The next rows of a run's log. Each final one comes with the run's own version of the page and the previous run's.
create or replace function answers_after(p_run int, p_ordinal bigint, p_limit int) returns table (
    own_key uuid, own_url text, own_status smallint, own_error text, own_failure text, own_reply text, own_links bytea,
    base_key uuid, base_url text, base_status smallint, base_error text, base_failure text, base_reply text,
    base_links bytea,
    ordinal bigint, key uuid, url text, attempt smallint, is_final boolean, is_refusal boolean, error text
) language plpgsql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    v_corpus text;
    v_previous int;
begin
    select corpus, previous into v_corpus, v_previous from runs where no = p_run;
    return query
    select own.key, own.url, own.status, own.error, own.failure, own.reply, own.links,
           base.key, base.url, base.status, base.error, base.failure, base.reply, base.links,
           a.ordinal, a.key, a.url, a.attempt, a.is_final, a.is_refusal, a.error
    from (select * from answers l where l.run = p_run and l.ordinal > p_ordinal order by l.ordinal limit p_limit) a
    left join lateral (select * from own_page(p_run, a.key) where a.is_final offset 0) own on true
    left join lateral (select * from page_at(v_corpus, v_previous, a.key, a.other_key) where a.is_final offset 0) base on true
    order by a.ordinal;
end $$;
