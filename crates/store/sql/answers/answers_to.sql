create or replace function answers_to(p_run int, p_keys uuid[]) returns setof answers language plpgsql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
begin
    return query select a.* from unnest(p_keys) wanted,
        lateral (select * from answers where run = p_run and key = wanted and is_final limit 1) a;
end $$;
