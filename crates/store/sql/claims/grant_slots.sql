-- Grants slots of one queue's host, each with a job. The caller has locked the queue's row.
--
-- The slots are counted in a statement after the one that locks: within one statement the snapshot would predate
-- the lock, and two workers could both see a slot as free.
create or replace function grant_slots(p_token bigint, r runs, q queues, p_count int, inout takes_poison boolean,
                                       out batch json, out granted int)
language plpgsql as $$
declare
    -- A paced start lies ahead by this share of the interval, up to a limit that covers a slow call. So the time that
    -- the call takes does not shorten the gap to the next start.
    c_lead_share constant double precision := 0.2;
    c_max_lead_ms constant int := 40;
    -- How much earlier again a paced queue is ready, so that a claim that comes a little late loses no start.
    c_claim_slack constant interval := '15 milliseconds';
    -- A refund to the budget and the end of a probe come without a wake-up for each queue, so those are polled.
    c_blocked_recheck constant interval := '50 milliseconds';
    -- A job can be due and still be left, being locked or poison. This keeps claims from spinning on it.
    c_min_recheck constant interval := '10 milliseconds';
    v_limits record;
    v_jobs record;
    v_used int[];
    v_own int;
    v_free int;
    v_starts int;
    v_is_tripped boolean;
    v_lead interval;
    v_start timestamptz;
    v_last timestamptz;
    v_ready timestamptz;
    v_slots int[];
begin
    granted := 0;
    if not pg_try_advisory_xact_lock(lock_class('throttle'), hashtext(q.host))
       or (q.lane_cap is not null and not pg_try_advisory_xact_lock(lock_class('throttle'), hashtext(q.lane))) then
        return;
    end if;

    v_limits := host_limits(q.host);
    select coalesce(array_agg(slot), '{}'), count(*) filter (where token = p_token) into v_used, v_own
    from leases where host = q.host;
    v_free := coalesce(v_limits.cap, 0) - cardinality(v_used);
    if q.lane_cap is not null then
        v_free := least(v_free, q.lane_cap - (select count(*) from leases where lane = q.lane));
    end if;
    -- Null when no breaker is set, false while the host is being probed.
    select bool_or(reason is not null) into v_is_tripped from breakers where run = q.run and throttle = any (throttles_of(q));
    -- The wait after the last page is as long as robots.txt asks for now, so a corrected Crawl-delay binds at once.
    select max(paused_until), max(greatest(next_start, delayed_at + milliseconds(v_limits.delay_ms))) into v_ready, v_start
    from throttles where name in (q.host, q.lane);
    if v_limits.interval_ms > 0 then
        v_lead := milliseconds(least(v_limits.interval_ms * c_lead_share, c_max_lead_ms));
        v_start := greatest(v_start, now() + v_lead);
        v_ready := greatest(v_ready, v_start - v_lead - c_claim_slack);
    end if;
    if v_is_tripped or v_free <= 0 or v_ready > now() then
        update queues set ready_at = case when v_is_tripped then null
                                          when v_free <= 0 then greatest(v_ready, now() + saturated_recheck() * r.stretch)
                                          else v_ready end,
                          is_saturated = v_free <= 0
        where id = q.id;
        return;
    end if;

    -- A slot is left for each worker that has nothing to do, unless none has come for it in time.
    if q.ready_at > now() - turn_timeout() then
        p_count := least(p_count, greatest((v_own = 0)::int, v_free - (
            select count(*) from workers w
            where w.token <> p_token and q.fetch_kind = any (w.fetch_kinds) and (w.shards is null or q.shard = any (w.shards))
              and q.run = coalesce(w.only_run, q.run) and not exists (select from leases where token = w.token))));
    end if;
    v_starts := v_free;
    if v_limits.interval_ms > 0 then
        v_starts := least(v_starts, 1 + floor(extract(epoch from now() - v_ready) * 1000 / v_limits.interval_ms));
    end if;
    p_count := least(p_count, v_starts - rivals_of(q));
    if p_count <= 0 then
        return;
    end if;

    v_jobs := take_jobs(p_token, r, q.id, p_count, v_is_tripped is not null, q.cursor, takes_poison);
    takes_poison := v_jobs.takes_poison;
    granted := cardinality(v_jobs.taken);
    v_slots := array(select n from generate_series(1, cardinality(v_used) + granted) n
                     where n <> all (v_used) limit granted);
    insert into leases (host, slot, token, run, lane) select q.host, unnest(v_slots), p_token, q.run, q.lane;
    if v_limits.interval_ms > 0 and granted > 0 then
        v_last := v_start + milliseconds((granted - 1) * v_limits.interval_ms);
        insert into throttles as known (name, next_start, delayed_at)
        values (q.host, v_last + milliseconds(v_limits.rate_interval_ms), case when v_limits.delay_ms > 0 then v_last end)
        on conflict (name) do update
        set next_start = excluded.next_start, delayed_at = coalesce(excluded.delayed_at, known.delayed_at);
    end if;

    if granted = p_count then
        v_ready := case when granted = v_free then now() + saturated_recheck() * r.stretch else now() end;
    elsif v_jobs.is_starved or v_is_tripped is not null then
        v_ready := now() + c_blocked_recheck;
    else
        select greatest(due_at, now() + c_min_recheck) into v_ready
        from jobs where queue = q.id and due_at is not null order by due_at limit 1;
    end if;
    update queues set cursor = v_jobs.cursor, ready_at = v_ready, is_saturated = granted = v_free where id = q.id;
    if granted > 0 then
        batch := json_build_object(
            'queue', q.id, 'run', q.run, 'revision', r.revision, 'stretch', r.stretch, 'cursor', v_jobs.cursor,
            'jobs', v_jobs.taken,
            'grant', json_build_object(
                'host', q.host, 'slots', v_slots, 'interval_ms', v_limits.interval_ms,
                'start_ms', case when v_limits.interval_ms > 0 then extract(epoch from v_start - now()) * 1000 else 0 end));
    end if;
end $$;
