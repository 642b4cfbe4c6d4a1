-- Takes back the slots and jobs that a worker is done with. The caller holds the hosts' locks.
create or replace function give_back(p_token bigint, p_slots jsonb) returns void language plpgsql as $$
declare
    h record;
    v_lane text;
    v_refunds int[] := '{}';
    v_returned int;
begin
    for h in select * from jsonb_to_recordset(p_slots)
                 as (queue bigint, run int, host text, cursor bigint, released int[], returned uuid[])
             where cardinality(released) + cardinality(returned) > 0 order by queue
    loop
        -- The queue goes to the back of the line, so that hosts take turns.
        update queues set cursor = greatest(cursor, h.cursor), ready_at = now(),
                          is_saturated = is_saturated and cardinality(h.released) = 0
        where id = h.queue returning lane into v_lane;
        delete from leases where host = h.host and slot = any (h.released) and token = p_token;
        update jobs set holder = null, due_at = now() where key = any (h.returned) and run = h.run and holder = p_token;
        get diagnostics v_returned = row_count;
        v_refunds := v_refunds || array_fill(h.run, array[v_returned]);
    end loop;
    -- Most calls only top up.
    if not found then
        return;
    end if;
    for h in select run, count(*) as jobs from unnest(v_refunds) run group by run order by run loop
        update runs set budget_left = least(budget_left + h.jobs, (limits ->> 'budget')::bigint)
        where no = h.run and budget_left is not null;
    end loop;
    -- Queues that wait for one of these slots go just ahead of the one that gave it up. One that is missed here
    -- looks again after `saturated_recheck`.
    for h in select * from jsonb_to_recordset(p_slots) as (queue bigint, host text, released int[])
             where cardinality(released) > 0
    loop
        v_lane := (select lane from queues where id = h.queue and lane_cap is not null);
        update queues set ready_at = now() - interval '1 microsecond' where id = any (
            array(select id from queues where host = h.host and ready_at > now() for no key update skip locked)
            || array(select id from queues where lane <> '' and lane = v_lane and ready_at > now()
                     for no key update skip locked));
    end loop;
end $$;
