-- The release whose functions these are.
create or replace function current_release() returns int[] language sql stable as $$
    select release from pgtrawl.function_sets order by id desc limit 1
$$;
