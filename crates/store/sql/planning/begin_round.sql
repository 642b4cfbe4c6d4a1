-- Lets the planner walk the seeds again, because their review has found suspects.
create or replace function begin_round(p_token bigint, p_run int) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform planned_run(p_token, p_run);
    perform forget_walks(p_run);
end $$;
