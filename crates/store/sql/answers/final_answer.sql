-- The row of a run's log that settled a request.
create or replace function final_answer(p_run int, p_key uuid) returns setof answers language sql stable as $$
    select * from pgtrawl.answers where run::bigint = p_run and key = p_key and is_final limit 1
$$;
