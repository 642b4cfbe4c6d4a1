-- Stores some of the bodies of an answer that has too many for one statement. Until that answer names them, pruning
-- may delete them.
create or replace function stage_bodies(p_token bigint, p_hashes bytea[], p_starts int[], p_bytes bytea)
returns void language plpgsql set search_path = pgtrawl set plan_cache_mode = force_generic_plan as $$
begin
    perform fence(p_token);
    perform store_bodies(p_hashes, p_starts, p_bytes);
end $$;
