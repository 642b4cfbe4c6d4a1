-- Deletes how a run's walks went, so that they can begin again. Its documents stay: the planner writes what differs.
create or replace function forget_walks(p_run int) returns void language plpgsql set search_path = pgtrawl as $$
begin
    delete from run_failures where run = p_run;
    update seeds set outcome = null where run = p_run and outcome is not null;
end $$;
