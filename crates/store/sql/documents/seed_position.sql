create or replace function seed_position(p_run int, p_name text) returns table (place int) language sql stable as $$
    select position from pgtrawl.seeds where run::bigint = p_run and left(name, 600) = left(p_name, 600) and name = p_name
    limit 1
$$;
