-- Begins planning. Probes that an earlier planner began are forgotten. Returns the end of the log.
create or replace function begin_planning(p_token bigint, p_run int) returns bigint language plpgsql
set search_path = pgtrawl as $$
begin
    perform planned_run(p_token, p_run);
    delete from breakers where run = p_run and reason is null;
    return coalesce((select max(ordinal) from answers where run = p_run), 0);
end $$;
