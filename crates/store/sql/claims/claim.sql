-- A worker's one scheduling call: it gives back what it is done with, tops up the slots that it keeps, and takes up
-- to p_free new ones.
--
-- These tables swing between empty and huge faster than statistics follow, so the settings pin the plans to indexes.
create or replace function claim(p_token bigint, p_slots jsonb, p_free int, p_takes_poison boolean) returns json
language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    w workers;
    h record;
    r runs;
    q queues;
    v_runs runs[];
    v_hungry runs[];
    v_result record;
    v_visited bigint[] := '{}';
    v_batches json[] := '{}';
    v_revoked bigint[] := '{}';
    v_next timestamptz;
begin
    perform fence(p_token);
    perform pg_advisory_xact_lock(lock_class('throttle'), host)
    from (select distinct hashtext(held ->> 'host') as host from jsonb_array_elements(p_slots) held order by 1) hosts;
    perform give_back(p_token, p_slots);

    for h in select * from jsonb_to_recordset(p_slots) as (queue bigint, cursor bigint, wants int) loop
        v_result := top_up(p_token, h.queue, h.cursor, h.wants, p_takes_poison);
        p_takes_poison := v_result.takes_poison;
        if v_result.batch is null then
            v_revoked := v_revoked || h.queue;
        else
            v_batches := v_batches || v_result.batch;
        end if;
    end loop;

    if p_free > 0 then
        select * into w from workers where token = p_token;
        v_runs := array(
            select runs from runs
            where state = 'open' and not is_walked and no = coalesce(w.only_run, no)
              and (deadline is null or deadline > now()));
        -- Runs take turns, the one with the fewest slots first, so that a large run cannot starve a small one.
        if cardinality(v_runs) > 1 then
            v_runs := array(select each_run from unnest(v_runs) each_run
                            order by (select count(*) from leases where run = each_run.no), random());
        end if;
        v_hungry := v_runs;
        while p_free > 0 and cardinality(v_hungry) > 0 loop
            r := v_hungry[1];
            v_hungry := v_hungry[2:];
            select * into q from queues
            where run = r.no and ready_at <= now() and id <> all (v_visited)
              and fetch_kind = any (w.fetch_kinds) and (w.shards is null or shard = any (w.shards))
            order by ready_at limit 1 for no key update skip locked;
            continue when not found;
            v_visited := v_visited || q.id;
            v_hungry := v_hungry || r;
            v_result := grant_slots(p_token, r, q, p_free, p_takes_poison);
            p_takes_poison := v_result.takes_poison;
            p_free := p_free - v_result.granted;
            if v_result.granted > 0 then
                v_batches := v_batches || v_result.batch;
            end if;
        end loop;
        if p_free > 0 then
            select min(next.ready_at) into v_next from unnest(v_runs) open_run, lateral (
                select ready_at from queues
                where run = open_run.no and ready_at is not null
                  and fetch_kind = any (w.fetch_kinds) and (w.shards is null or shard = any (w.shards))
                order by ready_at limit 1) next;
        end if;
    end if;
    return json_build_object(
        'batches', v_batches, 'revoked', v_revoked, 'is_contested', is_contested(p_token),
        'next_ms', extract(epoch from v_next - now()) * 1000);
end $$;
