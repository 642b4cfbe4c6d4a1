-- The run's log of answers: workers append to it, and the planner reads it and asks for more.

create function lock_log(p_run int) returns void language sql
return pg_advisory_xact_lock(lock_class('log'), p_run);

-- Keeps pruning from deleting a body that this transaction is about to name.
create function store_bodies(p_hashes bytea[], p_bodies bytea[]) returns void language plpgsql as $$
begin
    perform pg_advisory_xact_lock_shared(lock_class('bodies'), 0);
    -- The worker sorts them, so that two transactions cannot wait for each other.
    insert into bodies select * from unnest(p_hashes, p_bodies) on conflict do nothing;
end $$;

-- Answers requests without fetching them: with the previous run's reply where there is one. The caller holds the log.
create function answer_from_previous(
    r runs, p_keys uuid[], p_hosts text[], p_urls text[], p_troubles text[]
) returns void language plpgsql as $$
begin
    insert into answers (run, key, is_final, attempt, requests, is_refusal, started_at, elapsed_ms, host, url, trouble,
                         downloaded_at, lastmod, reply, links)
    select r.no, a.key, true, 0, 0, false, now(), 0, a.host, a.url, a.trouble, p.downloaded_at, p.lastmod, p.reply, p.links
    from unnest(p_keys, p_hosts, p_urls, p_troubles) a (key, host, url, trouble)
    left join lateral last_good(r.previous, a.key) p on true;
end $$;

-- Stores a batch of one run's attempts. Those whose job the worker no longer holds are dropped.
create function record(p_token bigint, p_run int, p_attempts jsonb, p_links bytea[], p_hashes bytea[], p_bodies bytea[])
returns void language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    v_previous int := (select previous from runs where no = p_run);
    v_held uuid[];
    v_queues bigint[];
    v_queue bigint;
    a record;
begin
    perform fence(p_token);
    perform store_bodies(p_hashes, p_bodies);
    perform lock_log(p_run);
    with finished as (
        delete from jobs
        where key = any (array(select key from jsonb_to_recordset(p_attempts) as (key uuid, retry_ms bigint)
                               where retry_ms is null))
          and run = p_run and holder = p_token
        returning key
    )
    select array_agg(key) into v_held from finished;
    for a in select * from jsonb_to_recordset(p_attempts) as (key uuid, retry_ms bigint, spent smallint)
             where retry_ms is not null
    loop
        update jobs set holder = null, attempts = a.spent, due_at = clock_timestamp() + milliseconds(a.retry_ms)
        where key = a.key and run = p_run and holder = p_token returning queue into v_queue;
        continue when not found;
        v_held := v_held || a.key;
        v_queues := v_queues || v_queue;
    end loop;

    -- An unchanged page keeps its links; a page in an outage keeps its whole last good reply.
    insert into answers (run, key, is_final, attempt, requests, status, is_refusal, worker, started_at, elapsed_ms, host,
                         url, trouble, downloaded_at, lastmod, reply, links)
    select p_run, t.key, t.retry_ms is null, t.attempt, t.requests, t.status, t.is_refusal, t.worker,
           now() - milliseconds(t.age_ms), t.elapsed_ms, t.host, t.url, t.trouble,
           coalesce(p.downloaded_at, now()), case when t.trouble is null then t.lastmod else p.lastmod end,
           coalesce(t.reply, p.reply), coalesce(p.links, t.links)
    from rows from (
        jsonb_to_recordset(p_attempts) as (
            key uuid, retry_ms bigint, attempt smallint, requests smallint, status smallint, is_refusal boolean,
            worker bigint, age_ms real, elapsed_ms real, host text, url text, trouble text, lastmod text, reply jsonb,
            draws_on_previous boolean),
        unnest(p_links)
    ) t (key, retry_ms, attempt, requests, status, is_refusal, worker, age_ms, elapsed_ms, host, url, trouble, lastmod,
         reply, draws_on_previous, links)
    left join lateral (select * from last_good(v_previous, t.key) where t.draws_on_previous offset 0) p on true
    where t.key = any (v_held);
    if v_queues is not null then
        perform wake(v_queues);
    end if;
end $$;

-- Makes a job of each request that has neither a job nor an answer, and returns the keys that have an answer.
create function add_jobs(r runs, p_requests jsonb) returns uuid[] language plpgsql as $$
declare
    v_answered uuid[];
    v_settled uuid[];
    v_hosts text[];
    v_urls text[];
    v_troubles text[];
    v_queues bigint[];
    v_queue bigint;
    g record;
begin
    perform lock_log(r.no);
    v_answered := array(
        select a.key
        from jsonb_path_query(p_requests, '$[*].jobs[*].key') wanted,
             lateral (select key from answers where run = r.no and key = (wanted #>> '{}')::uuid and is_final limit 1) a);

    for g in select * from jsonb_to_recordset(p_requests) as (
        host text, manner text, lane text, shard text, lane_cap int, is_loopback boolean, crawl_delay_ms bigint,
        jobs jsonb)
    loop
        select array_agg(j.key), array_agg(g.host), array_agg(j.url), array_agg(j.withheld)
        into v_settled, v_hosts, v_urls, v_troubles
        from jsonb_to_recordset(g.jobs) j (key uuid, url text, lastmod text, withheld text)
        where case when j.withheld is not null then true
                   when j.lastmod is null or r.previous is null then false
                   else (select trouble is null and lastmod = j.lastmod and downloaded_at > trusted_since(r)
                         from last_good(r.previous, j.key))
                        and (select true from jobs where key = j.key and run = r.no) is null end
          and j.key not in (select unnest(v_answered));
        if v_settled is not null then
            perform answer_from_previous(r, v_settled, v_hosts, v_urls, v_troubles);
        end if;

        select id into v_queue from queues
        where host = g.host and run = r.no and manner = g.manner and lane = g.lane and shard = g.shard;
        if not found then
            insert into queues (run, host, manner, lane, shard, lane_cap, is_loopback)
            values (r.no, g.host, g.manner, g.lane, g.shard, g.lane_cap, g.is_loopback) returning id into v_queue;
        end if;
        insert into jobs (queue, run, key, url, request, is_probe, due_at)
        select v_queue, r.no, j.key, j.url, j.request, j.is_probe, case when j.is_probe then now() end
        from jsonb_to_recordset(g.jobs) j (key uuid, url text, request text, is_probe boolean)
        where j.key not in (select unnest(v_answered || v_settled))
        on conflict (key, run) do nothing;
        if found then
            v_queues := v_queues || v_queue;
        end if;
    end loop;

    if v_queues is not null then
        perform wake(v_queues);
        for g in select * from jsonb_to_recordset(p_requests) as (host text, crawl_delay_ms bigint)
                 where crawl_delay_ms > 0
        loop
            update queues set crawl_delay_ms = g.crawl_delay_ms
            where id = any (v_queues) and host = g.host and crawl_delay_ms < g.crawl_delay_ms;
        end loop;
    end if;
    return v_answered;
end $$;

-- The run, if this worker is its planner and it may still change.
create function planned_run(p_token bigint, p_run int) returns runs language plpgsql as $$
declare
    r runs;
begin
    perform fence(p_token);
    select * into r from runs where no = p_run and planner = p_token and state in ('open', 'stopped');
    if not found then
        raise 'worker % no longer plans run %', p_token, p_run using errcode = 'PT002';
    end if;
    return r;
end $$;

-- Stores what the planner's cursors have passed, and queues what they need next. A planner that takes over says
-- everything again, so all of it is idempotent.
create function admit(p_token bigint, p_run int, p_requests jsonb, p_documents jsonb, p_failures jsonb, p_seeds jsonb,
                      p_hashes bytea[], p_bodies bytea[])
returns uuid[] language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    r runs := planned_run(p_token, p_run);
    s record;
begin
    perform store_bodies(p_hashes, p_bodies);
    insert into run_documents as known (run, key, rank, bytes, sha256, url, content_type, source, metadata)
    select distinct on (key) p_run, key, rank, bytes, decode(sha256, 'hex'), url, content_type, source, metadata::json
    from jsonb_to_recordset(p_documents) as (
        key uuid, rank bigint, bytes bigint, sha256 text, url text, content_type text, source text, metadata text)
    order by key, rank
    on conflict (run, left(url, 600), key) do update
        set (rank, bytes, sha256, content_type, source, metadata) =
            (excluded.rank, excluded.bytes, excluded.sha256, excluded.content_type, excluded.source, excluded.metadata)
        where excluded.rank < known.rank;
    if p_failures <> '[]' then
        insert into run_failures
        select p_run, * from jsonb_to_recordset(p_failures) as (key uuid, url text, status smallint, reason text, stale boolean)
        on conflict do nothing;
    end if;
    for s in select * from jsonb_to_recordset(p_seeds) as (position int, outcome jsonb) loop
        update seeds set outcome = s.outcome where run = p_run and position = s.position;
    end loop;
    return case when p_requests = '[]' then '{}' else add_jobs(r, p_requests) end;
end $$;

create function answers_to(p_run int, p_keys uuid[]) returns setof answers language plpgsql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
begin
    return query select a.* from unnest(p_keys) wanted,
        lateral (select * from answers where run = p_run and key = wanted and is_final limit 1) a;
end $$;

create function answers_after(p_run int, p_ordinal bigint, p_limit int) returns setof answers language plpgsql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
begin
    return query select * from answers where run = p_run and ordinal > 0 and ordinal > p_ordinal
        order by ordinal limit p_limit;
end $$;

-- Gives up a host, lane or manner for one run. The planner's next `tend` answers its remaining jobs.
create function close_gate(p_run int, p_gate text, p_reason text) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    insert into closures as known values (p_run, p_gate, p_reason)
    on conflict (run, gate) do update set reason = excluded.reason where known.reason is null;
    if found then
        insert into run_events (run, kind, gate, message) values (p_run, 'give-up', p_gate, p_reason);
    end if;
end $$;

-- Holds back all of a host's jobs but the probe, or lets them go again.
create function set_probing(p_token bigint, p_run int, p_host text, p_is_probing boolean) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform planned_run(p_token, p_run);
    if p_is_probing then
        insert into closures (run, gate) values (p_run, p_host) on conflict do nothing;
    else
        delete from closures where run = p_run and gate = p_host and reason is null;
        perform wake(array(select id from queues where host = p_host and run = p_run));
    end if;
end $$;

-- Begins planning. Probes that an earlier planner began are forgotten. Returns the end of the log.
create function begin_planning(p_token bigint, p_run int) returns bigint language plpgsql
set search_path = pgtrawl as $$
begin
    perform planned_run(p_token, p_run);
    delete from closures where run = p_run and reason is null;
    return coalesce((select max(ordinal) from answers where run = p_run and ordinal > 0), 0);
end $$;

-- The planner's chores: gives up hosts that ask for too long a wait, and answers the jobs behind closed gates.
create function tend(p_token bigint, p_run int, p_backlog bigint) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    r runs := planned_run(p_token, p_run);
    v_latest timestamptz := now() + milliseconds((r.limits ->> 'max_wait_ms')::bigint);
    c record;
    v_keys uuid[];
    v_hosts text[];
    v_urls text[];
begin
    for c in select name, greatest(paused_until, next_start) as until,
                    case when paused_until > v_latest then pause_reason else 'its Crawl-delay or rate' end as cause
             from gates g
             where greatest(paused_until, next_start) > v_latest
               and not exists (select from closures where run = p_run and gate = g.name and reason is not null)
               and exists (select from queues q where q.run = p_run and g.name in (q.host, q.lane)
                                                  and exists (select from jobs where queue = q.id))
    loop
        perform close_gate(p_run, c.name, format(
            '%s was given up for this run: %s asks for a wait until %s UTC, which is longer than --max-wait',
            c.name, c.cause, to_char(c.until at time zone 'UTC', 'YYYY-MM-DD HH24:MI')));
    end loop;
    for c in select q.id, q.host, closed.reason
             from closures closed join queues q on q.run = closed.run and closed.gate = any (gates_of(q))
             where closed.run = p_run and closed.reason is not null
    loop
        continue when not exists (select from jobs where queue = c.id);
        perform lock_log(p_run);
        with dropped as (delete from jobs where queue = c.id and holder is null returning key, url)
        select array_agg(key), array_agg(c.host), array_agg(url) into v_keys, v_hosts, v_urls from dropped;
        continue when v_keys is null;
        perform answer_from_previous(r, v_keys, v_hosts, v_urls, array_fill(c.reason, array[cardinality(v_keys)]));
    end loop;
    insert into backlogs as known values (p_run, p_backlog)
    on conflict (run) do update set entries = p_backlog where known.entries <> p_backlog;
    perform enforce_guardrails(p_run);
end $$;

-- Ends planning. Jobs that are left were only fetched ahead, and are not needed.
create function finish_walk(p_token bigint, p_run int) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform planned_run(p_token, p_run);
    perform lock_log(p_run);
    delete from jobs where run = p_run;
    update runs set is_walked = true, planner = null where no = p_run;
end $$;
