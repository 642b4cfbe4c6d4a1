-- Makes a job of each request that has neither a job nor an answer, and returns the keys that have an answer.
--
-- A session keeps the plan that its first caller led to. Made for empty tables, that would read the whole log for each key.
create or replace function add_jobs(r runs, p_requests jsonb) returns uuid[] language plpgsql
set enable_seqscan = off set jit = off as $$
declare
    v_answered uuid[] := '{}';
    v_known uuid[];
    v_queues bigint[];
    v_queue bigint;
    g record;
begin
    perform lock_log(r.no);
    if r.is_call then
        perform share_robots(r, p_requests);
    end if;
    for g in select * from jsonb_to_recordset(p_requests) as (
        host text, fetch_kind text, lane text, shard text, lane_cap int, is_loopback boolean, crawl_delay_ms bigint,
        keys uuid[], jobs jsonb)
    loop
        v_known := array(select a.key from unnest(g.keys) wanted, lateral final_answer(r.no, wanted) a);
        v_answered := v_answered || v_known;
        continue when cardinality(v_known) = cardinality(g.keys);

        select id into v_queue from queues
        where host = g.host and run = r.no and fetch_kind = g.fetch_kind and lane = g.lane and shard = g.shard;
        if not found then
            insert into queues (run, host, fetch_kind, lane, shard, lane_cap, is_loopback)
            values (r.no, g.host, g.fetch_kind, g.lane, g.shard, g.lane_cap, g.is_loopback) returning id into v_queue;
        end if;
        insert into jobs (queue, run, key, other_key, url, request, is_probe, due_at)
        select v_queue, r.no, j.key, j.other_key, j.url, j.request, j.is_probe, case when j.is_probe then now() end
        from rows from (unnest(g.keys), jsonb_to_recordset(g.jobs) as (other_key uuid, url text, request text, is_probe boolean))
             j (key, other_key, url, request, is_probe)
        where j.key not in (select unnest(v_known))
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
