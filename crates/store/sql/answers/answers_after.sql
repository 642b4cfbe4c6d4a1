create or replace function answers_after(p_run int, p_ordinal bigint, p_limit int)
returns setof answers language plpgsql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
begin
    return query select * from answers where run = p_run and ordinal > 0 and ordinal > p_ordinal
        order by ordinal limit p_limit;
end $$;
