-- More jobs for slots that a worker holds, or null if it must give them up. The caller holds the host's lock.
create or replace function top_up(
    p_token bigint, p_queue bigint, p_cursor bigint, p_count int, inout takes_poison boolean,
    out batch json)
language plpgsql as $$
declare
    q queues;
    r runs;
    v_limits record;
    v_used int;
    v_has_rivals boolean;
    v_jobs record;
begin
    select * into q from queues where id = p_queue;
    select * into r from runs where no = q.run and state = 'open' and (deadline is null or deadline > now());
    if not found
       or exists (select from throttles where name in (q.host, q.lane) and paused_until > now())
       or exists (select from breakers where run = q.run and throttle = any (throttles_of(q))) then
        return;
    end if;
    v_limits := host_limits(q.host);
    select (select count(*) from leases where host = q.host),
           q.lane_cap is not null or exists (select from queues where host = q.host and id <> q.id and ready_at is not null)
    into v_used, v_has_rivals;
    -- A caller of the API does not wait for the end of a time slice.
    if v_limits.interval_ms > 0 or v_used > v_limits.cap or (v_has_rivals and v_used = v_limits.cap and is_call_waiting(q)) then
        return;
    end if;
    if p_count = 0 then
        batch := json_build_object('queue', q.id, 'run', q.run, 'revision', r.revision, 'stretch', r.stretch,
                                   'has_rivals', v_has_rivals, 'cursor', p_cursor);
        return;
    end if;
    v_jobs := take_jobs(p_token, r, q.id, p_count, false, greatest(p_cursor, q.cursor), takes_poison);
    takes_poison := v_jobs.takes_poison;
    batch := json_build_object('queue', q.id, 'run', q.run, 'revision', r.revision, 'stretch', r.stretch,
                               'has_rivals', v_has_rivals, 'cursor', v_jobs.cursor, 'jobs', v_jobs.taken);
end $$;
