-- Workers, their slots and their claims.
--
-- Each function is one autocommit call, so a frozen client never holds a lock. Locks are taken in this order: the
-- worker, the bodies, the run's log, hosts (sorted), queue rows (sorted), the run's row. Whatever a claim locks after
-- that, it only tries.

-- The first half of every advisory key. The high bytes spell "ptw", to stay clear of other applications.
create function lock_class(kind text) returns int language sql immutable
return 1886680832 + case kind when 'worker' then 1 when 'bodies' then 2 when 'log' then 3 when 'gate' then 4
                              when 'corpus' then 5 end;

create function milliseconds(count double precision) returns interval language sql immutable
return count * interval '1 millisecond';

-- Refuses a stale token, and keeps a live one from being reaped until this transaction ends.
create function fence(p_token bigint) returns void language plpgsql as $$
begin
    perform pg_advisory_xact_lock_shared(lock_class('worker'), hashint8(p_token));
    if not exists (select from workers where token = p_token and expires_at > clock_timestamp()) then
        raise 'the lease of worker % has expired', p_token using errcode = 'PT001';
    end if;
end $$;

-- The cap and pace of a host: the strictest of the open runs that use it. A throttled cap regains a slot each 10 s.
create function host_terms(p_host text, out cap int, out interval_ms double precision)
language plpgsql stable as $$
begin
    select min(coalesce(r.limits -> 'hosts' -> p_host ->> 'cap', r.limits ->> 'per_host')::int),
           max(greatest(q.crawl_delay_ms, 1000 / nullif(coalesce(
               r.limits -> 'hosts' -> p_host ->> 'rate',
               r.limits ->> 'rate',
               case when not q.is_loopback then r.limits ->> 'default_rate' end)::double precision, 0)))
    into cap, interval_ms
    from pgtrawl.queues q, lateral (select limits from pgtrawl.runs where no = q.run and state = 'open' limit 1) r
    where q.host = p_host;
    if cap is not null then
        cap := least(cap, (select throttled_cap + floor(greatest(0, extract(epoch from now() - throttled_at)) / 10)
                           from pgtrawl.gates where name = p_host));
    end if;
end $$;

-- The names under which a run can close a queue.
create function gates_of(q queues) returns text[] language sql immutable
return array[q.host, q.lane, q.manner || ' requests'];

-- Tells claims that these queues have jobs. It always takes the row locks, so that no claim can be parking one.
create function wake(p_queues bigint[]) returns void language plpgsql as $$
begin
    perform from queues where id = any (p_queues) order by id for no key update;
    update queues set ready_at = now()
    where id = any (p_queues)
      and (ready_at is null or ready_at > now() + case when is_saturated then interval '250 milliseconds' else '0' end);
end $$;

-- Ends a worker's lease and frees all that it held. A worker that died is a loss to its jobs, and their budget
-- stays spent, since the requests may have gone out. One that comes back after all was not killed by any of them.
create function retire(p_token bigint, p_died boolean) returns void language plpgsql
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
    delete from leases where token = p_token;
    perform wake(v_queues);
    update runs set planner = null where planner = p_token;
end $$;

-- A worker's look round: it reaps a dead worker, and offers to plan a run that has no planner.
create function survey(p_token bigint) returns json language plpgsql
set search_path = pgtrawl as $$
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
        'runs', array(select json_build_object('no', no, 'planner', planner)
                      from runs where state = 'open' and not is_walked and no = coalesce(v_only_run, no)));
end $$;

-- The previous run's last good answer. One that was recorded in a request's place beats the request's own.
create function stand_in_key(key uuid) returns uuid language sql immutable
return encode(set_bit(uuid_send(key), 120, 1), 'hex')::uuid;

create function last_good(p_run int, p_key uuid) returns setof answers language sql stable as $$
    (select * from pgtrawl.answers where run = p_run and key = pgtrawl.stand_in_key(p_key) and is_final
     and reply is not null)
    union all
    (select * from pgtrawl.answers
     where run = p_run and key = encode(set_bit(uuid_send(p_key), 120, 0), 'hex')::uuid and is_final
     and reply is not null)
    limit 1
$$;

-- A reply downloaded after this may be confirmed instead of downloaded again.
create function trusted_since(r runs) returns timestamptz language sql stable
return case when (r.limits ->> 'refresh')::boolean then 'infinity'
            else now() - milliseconds((r.limits ->> 'max_age_ms')::bigint) end;

-- Hands up to p_count jobs of one queue to a worker, and charges them to the budget. The caller holds the host's lock.
--
-- A job that two workers died holding is a suspect. A worker takes one suspect at a time, so that a page which kills
-- workers does not drag others down with it.
create function take_jobs(
    p_token bigint, r runs, p_queue bigint, p_count int, p_probe_only boolean,
    inout cursor bigint, inout takes_suspect boolean, out taken json[], out is_starved boolean
) language plpgsql as $$
declare
    v_count int := p_count;
    v_rows tid[];
    v_fresh tid[];
begin
    if r.budget_left is not null then
        v_count := least(v_count, coalesce(
            (select budget_left from runs where no = r.no for no key update skip locked), 0));
    end if;
    is_starved := v_count < p_count;

    v_rows := array(
        select ctid from jobs
        where queue = p_queue and due_at <= now() and cardinality(lost_by) < 2 and (is_probe or not p_probe_only)
        order by due_at limit v_count for no key update skip locked);
    if takes_suspect and cardinality(v_rows) < v_count then
        v_fresh := array(
            select ctid from jobs
            where queue = p_queue and due_at <= now() and cardinality(lost_by) >= 2 and (is_probe or not p_probe_only)
            order by due_at limit 1 for no key update skip locked);
        takes_suspect := cardinality(v_fresh) = 0;
        v_rows := v_rows || v_fresh;
    end if;
    if not p_probe_only then
        select array_agg(ctid), greatest(cursor, max(id)) into v_fresh, cursor
        from (select ctid, id from jobs where queue = p_queue and id > cursor and holder is null and due_at is null
              order by id limit v_count - cardinality(v_rows) for no key update skip locked) fresh;
        v_rows := v_rows || v_fresh;
    end if;

    with claimed as (
        update jobs set holder = p_token, due_at = null where ctid = any (v_rows)
        returning id, key, request, attempts, cardinality(lost_by) as losses
    )
    select coalesce(array_agg(json_build_object(
        'request', request::json, 'attempts', attempts, 'losses', losses,
        'prior', case when r.previous is not null then
            (select reply from last_good(r.previous, key) where downloaded_at > trusted_since(r)) end
    ) order by id), '{}') into taken
    from claimed;
    if r.budget_left is not null and cardinality(taken) > 0 then
        update runs set budget_left = budget_left - cardinality(taken) where no = r.no;
    end if;
end $$;

-- Takes back the slots and jobs that a worker is done with. The caller holds the hosts' locks.
create function give_back(p_token bigint, p_holdings jsonb) returns void language plpgsql as $$
declare
    h record;
    v_lane text;
    v_refunds int[] := '{}';
    v_returned int;
begin
    for h in select * from jsonb_to_recordset(p_holdings)
                 as (queue bigint, run int, host text, cursor bigint, released int[], returned uuid[])
             where cardinality(released) + cardinality(returned) > 0 order by queue
    loop
        -- The queue goes to the back of the line, so that hosts take turns.
        update queues set cursor = greatest(cursor, h.cursor), ready_at = now() where id = h.queue
        returning lane into v_lane;
        delete from leases where host = h.host and slot = any (h.released) and token = p_token;
        update jobs set holder = null, due_at = now() where key = any (h.returned) and run = h.run and holder = p_token;
        get diagnostics v_returned = row_count;
        v_refunds := v_refunds || array_fill(h.run, array[v_returned]);
    end loop;
    for h in select run, count(*) as jobs from unnest(v_refunds) run group by run order by run loop
        update runs set budget_left = least(budget_left + h.jobs, (limits ->> 'budget')::bigint)
        where no = h.run and budget_left is not null;
    end loop;
    -- Queues that wait for one of these slots. One that is missed here looks again within 250 ms.
    for h in select * from jsonb_to_recordset(p_holdings) as (queue bigint, host text, released int[])
             where cardinality(released) > 0
    loop
        v_lane := (select lane from queues where id = h.queue and lane_cap is not null);
        update queues set ready_at = now() - interval '1 microsecond' where id = any (
            array(select id from queues where host = h.host and ready_at > now() for no key update skip locked)
            || array(select id from queues where lane <> '' and lane = v_lane and ready_at > now()
                     for no key update skip locked));
    end loop;
end $$;

-- More jobs for slots that a worker holds, or null if it must give them up. The caller holds the host's lock.
create function top_up(p_token bigint, p_queue bigint, p_cursor bigint, p_count int, inout takes_suspect boolean,
                       out allotment json)
language plpgsql as $$
declare
    q queues;
    r runs;
    v_terms record;
    v_jobs record;
begin
    select * into q from queues where id = p_queue;
    select * into r from runs where no = q.run and state = 'open' and (deadline is null or deadline > now());
    if not found
       or exists (select from gates where name in (q.host, q.lane) and paused_until > now())
       or exists (select from closures where run = q.run and gate = any (gates_of(q))) then
        return;
    end if;
    v_terms := host_terms(q.host);
    if v_terms.interval_ms > 0 or (select count(*) from leases where host = q.host) > v_terms.cap then
        return;
    end if;
    if p_count = 0 then
        allotment := json_build_object('queue', q.id, 'run', q.run, 'revision', r.revision, 'cursor', p_cursor);
        return;
    end if;
    v_jobs := take_jobs(p_token, r, q.id, p_count, false, greatest(p_cursor, q.cursor), takes_suspect);
    takes_suspect := v_jobs.takes_suspect;
    allotment := json_build_object('queue', q.id, 'run', q.run, 'revision', r.revision, 'cursor', v_jobs.cursor, 'jobs', v_jobs.taken);
end $$;

-- How many queues of other runs are due a slot of this host before q is: their runs hold fewer, or as many and have
-- waited longer. Their workers may serve no other run, so they get 100 ms to come for it.
create function rivals_of(q queues) returns int language plpgsql stable as $$
begin
    return (select count(*) from queues rival
            where host = q.host and run <> q.run and now() - ready_at between '0' and '100 milliseconds'
              and ((select count(*) from leases where host = q.host and run = rival.run), ready_at)
                  < ((select count(*) from leases where host = q.host and run = q.run), q.ready_at));
end $$;

-- Grants slots of one queue's host, each with a job. The caller has locked the queue's row.
--
-- The slots are counted in a statement after the one that locks: within one statement the snapshot would predate
-- the lock, and two workers could both see a slot as free.
create function grant_slots(p_token bigint, r runs, q queues, p_count int, inout takes_suspect boolean,
                            out allotment json, out granted int)
language plpgsql as $$
declare
    v_terms record;
    v_jobs record;
    v_used int[];
    v_own int;
    v_free int;
    v_starts int;
    v_is_closed boolean;
    v_lead interval;
    v_start timestamptz;
    v_ready timestamptz;
    v_slots int[];
begin
    granted := 0;
    if not pg_try_advisory_xact_lock(lock_class('gate'), hashtext(q.host))
       or (q.lane_cap is not null and not pg_try_advisory_xact_lock(lock_class('gate'), hashtext(q.lane))) then
        return;
    end if;

    v_terms := host_terms(q.host);
    select coalesce(array_agg(slot), '{}'), count(*) filter (where token = p_token) into v_used, v_own
    from leases where host = q.host;
    v_free := coalesce(v_terms.cap, 0) - cardinality(v_used);
    if q.lane_cap is not null then
        v_free := least(v_free, q.lane_cap - (select count(*) from leases where lane = q.lane));
    end if;
    -- Null when nothing is closed, false while the host is being probed.
    select bool_or(reason is not null) into v_is_closed from closures where run = q.run and gate = any (gates_of(q));
    select max(paused_until), max(next_start) into v_ready, v_start from gates where name in (q.host, q.lane);
    if v_terms.interval_ms > 0 then
        -- A start lies a little ahead, so that the time this call takes does not shorten the gap to the next one.
        v_lead := milliseconds(least(v_terms.interval_ms / 5, 40));
        v_start := greatest(v_start, now() + v_lead);
        v_ready := greatest(v_ready, v_start - v_lead - interval '15 milliseconds');
    end if;
    if v_is_closed or v_free <= 0 or v_ready > now() then
        update queues set ready_at = case when v_is_closed then null
                                          when v_free <= 0 then greatest(v_ready, now() + interval '250 milliseconds')
                                          else v_ready end,
                          is_saturated = v_free <= 0
        where id = q.id;
        return;
    end if;

    -- A slot is left for each worker that has nothing to do, unless none has come for it in 100 ms.
    if q.ready_at > now() - interval '100 milliseconds' then
        p_count := least(p_count, greatest((v_own = 0)::int, v_free - (
            select count(*) from workers w
            where w.token <> p_token and q.manner = any (w.manners) and (w.shards is null or q.shard = any (w.shards))
              and q.run = coalesce(w.only_run, q.run) and not exists (select from leases where token = w.token))));
    end if;
    v_starts := v_free;
    if v_terms.interval_ms > 0 then
        v_starts := least(v_starts, 1 + floor(extract(epoch from now() - v_ready) * 1000 / v_terms.interval_ms));
    end if;
    p_count := least(p_count, v_starts - rivals_of(q));
    if p_count <= 0 then
        return;
    end if;

    v_jobs := take_jobs(p_token, r, q.id, p_count, v_is_closed is not null, q.cursor, takes_suspect);
    takes_suspect := v_jobs.takes_suspect;
    granted := cardinality(v_jobs.taken);
    v_slots := array(select n from generate_series(1, cardinality(v_used) + granted) n
                     where n <> all (v_used) limit granted);
    insert into leases (host, slot, token, run, lane) select q.host, unnest(v_slots), p_token, q.run, q.lane;
    if v_terms.interval_ms > 0 and granted > 0 then
        insert into gates (name, next_start) values (q.host, v_start + milliseconds(granted * v_terms.interval_ms))
        on conflict (name) do update set next_start = excluded.next_start;
    end if;

    if granted = p_count then
        v_ready := case when granted = v_free then now() + interval '250 milliseconds' else now() end;
    elsif v_jobs.is_starved or v_is_closed is not null then
        v_ready := now() + interval '50 milliseconds';
    else
        select greatest(due_at, now() + interval '10 milliseconds') into v_ready
        from jobs where queue = q.id and due_at is not null order by due_at limit 1;
    end if;
    update queues set cursor = v_jobs.cursor, ready_at = v_ready, is_saturated = granted = v_free where id = q.id;
    if granted > 0 then
        allotment := json_build_object(
            'queue', q.id, 'run', q.run, 'revision', r.revision, 'cursor', v_jobs.cursor, 'jobs', v_jobs.taken,
            'grant', json_build_object(
                'host', q.host, 'slots', v_slots, 'interval_ms', v_terms.interval_ms,
                'start_ms', case when v_terms.interval_ms > 0 then extract(epoch from v_start - now()) * 1000 else 0 end));
    end if;
end $$;

-- A worker's one scheduling call: it gives back what it is done with, tops up the slots that it keeps, and takes up
-- to p_free new ones.
--
-- These tables swing between empty and huge faster than statistics follow, so the settings pin the plans to indexes.
create function claim(p_token bigint, p_holdings jsonb, p_free int, p_takes_suspect boolean) returns json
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
    v_allotments json[] := '{}';
    v_revoked bigint[] := '{}';
    v_next timestamptz;
begin
    perform fence(p_token);
    perform pg_advisory_xact_lock(lock_class('gate'), host)
    from (select distinct hashtext(holding ->> 'host') as host from jsonb_array_elements(p_holdings) holding order by 1) hosts;
    perform give_back(p_token, p_holdings);

    for h in select * from jsonb_to_recordset(p_holdings) as (queue bigint, cursor bigint, wants int) loop
        v_result := top_up(p_token, h.queue, h.cursor, h.wants, p_takes_suspect);
        p_takes_suspect := v_result.takes_suspect;
        if v_result.allotment is null then
            v_revoked := v_revoked || h.queue;
        else
            v_allotments := v_allotments || v_result.allotment;
        end if;
    end loop;

    if p_free > 0 then
        select * into w from workers where token = p_token;
        -- Runs take turns, the one with the fewest slots first, so that a large run cannot starve a small one.
        v_runs := array(
            select runs from runs
            where state = 'open' and not is_walked and no = coalesce(w.only_run, no)
              and (deadline is null or deadline > now())
            order by (select count(*) from leases where run = no), random());
        v_hungry := v_runs;
        while p_free > 0 and cardinality(v_hungry) > 0 loop
            r := v_hungry[1];
            v_hungry := v_hungry[2:];
            select * into q from queues
            where run = r.no and ready_at <= now() and id <> all (v_visited)
              and manner = any (w.manners) and (w.shards is null or shard = any (w.shards))
            order by ready_at limit 1 for no key update skip locked;
            continue when not found;
            v_visited := v_visited || q.id;
            v_hungry := v_hungry || r;
            v_result := grant_slots(p_token, r, q, p_free, p_takes_suspect);
            p_takes_suspect := v_result.takes_suspect;
            p_free := p_free - v_result.granted;
            if v_result.granted > 0 then
                v_allotments := v_allotments || v_result.allotment;
            end if;
        end loop;
        if p_free > 0 then
            select min(next.ready_at) into v_next from unnest(v_runs) open_run, lateral (
                select ready_at from queues
                where run = open_run.no and ready_at is not null
                  and manner = any (w.manners) and (w.shards is null or shard = any (w.shards))
                order by ready_at limit 1) next;
        end if;
    end if;
    return json_build_object(
        'allotments', v_allotments, 'revoked', v_revoked, 'next_ms', extract(epoch from v_next - now()) * 1000);
end $$;

-- Pays for requests that a job sends beyond its first. A budget that falls short is emptied, so that the run stops.
create function charge(p_token bigint, p_run int, p_host text, p_requests bigint, p_delay_ms bigint) returns boolean
language plpgsql set search_path = pgtrawl as $$
declare
    v_left bigint;
begin
    perform fence(p_token);
    if p_delay_ms > 0 then
        perform pg_advisory_xact_lock(lock_class('gate'), hashtext(p_host));
        insert into gates as known (name, next_start) values (p_host, now() + milliseconds(p_delay_ms))
        on conflict (name) do update set next_start = greatest(known.next_start, now()) + milliseconds(p_delay_ms);
    end if;
    select budget_left into v_left from runs where no = p_run and budget_left is not null for no key update;
    if found then
        update runs set budget_left = greatest(0, v_left - p_requests) where no = p_run;
    end if;
    return coalesce(v_left >= p_requests, true);
end $$;

-- Pauses a host or lane for every worker and run.
create function pause_gate(p_token bigint, p_run int, p_gate text, p_wait_ms bigint, p_throttle boolean, p_reason text)
returns void language plpgsql set search_path = pgtrawl as $$
declare
    v_until timestamptz := clock_timestamp() + milliseconds(p_wait_ms);
    g gates;
begin
    perform fence(p_token);
    perform pg_advisory_xact_lock(lock_class('gate'), hashtext(p_gate));
    insert into gates (name) values (p_gate) on conflict do nothing;
    select * into g from gates where name = p_gate;
    -- Requests that were in flight together bring one message, so only the first halves the cap.
    if p_throttle and coalesce(g.paused_until < now(), true) then
        update gates set throttled_cap = greatest(1, (host_terms(p_gate)).cap / 2), throttled_at = v_until
        where name = p_gate;
    end if;
    if coalesce(g.paused_until < v_until, true) then
        update gates set paused_until = v_until, pause_reason = p_reason where name = p_gate;
    end if;
    insert into run_events (run, kind, gate, message, wait_ms, worker)
    select no, 'pause', p_gate, format('%s paused for %s s by %s', p_gate, round(p_wait_ms / 1000.0, 1), p_reason), p_wait_ms,
           (select name from workers where token = p_token)
    from runs where no = p_run;
end $$;
