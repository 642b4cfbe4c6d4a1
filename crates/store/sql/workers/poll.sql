-- Reaps a dead worker, offers to plan a run that has no planner, and lists the runs that have work left.
create or replace function poll(p_token bigint) returns json language plpgsql
set search_path = pgtrawl set plan_cache_mode = force_generic_plan as $$
declare
    v_dead bigint := (select min(token) from workers where expires_at < clock_timestamp());
    v_only_run int := (select only_run from workers where token = p_token);
begin
    perform fence(p_token);
    if v_dead is not null and pg_try_advisory_xact_lock(lock_class('worker'), hashint8(v_dead)) then
        perform retire(v_dead, true);
    end if;
    update runs set planner = p_token
    where no = (select no from runs where state = 'open' and not is_walked and no = coalesce(v_only_run, no)
                and planner is null
                order by no limit 1 for no key update skip locked);
    return json_build_object(
        'schema', (select max(version) from migrations),
        'functions', (select hash from function_sets order by id desc limit 1),
        'has_peers', exists (select from workers where token <> p_token),
        'tasks', task_backlog(v_only_run),
        'runs', array(select json_build_object('no', no, 'planner', planner)
                      from runs where state = 'open' and not is_walked and no = coalesce(v_only_run, no)));
end $$;
