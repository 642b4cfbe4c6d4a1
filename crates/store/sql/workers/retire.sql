-- Ends a worker's lease and frees all that it held. A worker that died is a loss to its jobs, and their budget
-- stays spent, since the requests may have gone out. One that comes back after all was not killed by any of them.
create or replace function retire(p_token bigint, p_died boolean) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    v_name text;
    v_queues bigint[];
begin
    perform pg_advisory_xact_lock(lock_class('worker'), hashint8(p_token));
    delete from workers where token = p_token and (not p_died or expires_at < clock_timestamp())
    returning name into v_name;
    if not found then
        if not p_died then
            update jobs set lost_by = array_remove(lost_by, p_token) where p_token = any (lost_by);
        end if;
        return;
    end if;
    with freed as (
        update jobs set holder = null, due_at = now(), lost_by = case when p_died then lost_by || p_token else lost_by end
        where holder = p_token returning queue, run
    ), noted as (
        insert into run_events (run, kind, message)
        select run, 'worker-lost', format('%s fell silent, and its %s jobs went back on the queue', v_name, count(*))
        from freed where p_died group by run
    )
    select array_agg(distinct queue) into v_queues from freed;
    update tasks set holder = null, losses = losses + p_died::int where holder = p_token;
    delete from leases where token = p_token;
    perform wake(v_queues);
    update queues set is_saturated = false where id = any (v_queues) and is_saturated;
    update runs set planner = null where planner = p_token;
end $$;
