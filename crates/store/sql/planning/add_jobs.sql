-- Makes a job of each request that has neither a job nor an answer, and returns the keys that have an answer.
create or replace function add_jobs(r runs, p_requests jsonb) returns uuid[] language plpgsql as $$
declare
    v_answered uuid[];
    v_settled uuid[];
    v_unsent jsonb;
    v_queues bigint[];
    v_queue bigint;
    g record;
begin
    perform lock_log(r.no);
    if r.is_call then
        perform share_robots(r, p_requests);
    end if;
    v_answered := array(
        select a.key
        from jsonb_path_query(p_requests, '$[*].jobs[*].key') wanted,
             lateral (select key from answers where run = r.no and key = (wanted #>> '{}')::uuid and is_final limit 1) a);

    for g in select * from jsonb_to_recordset(p_requests) as (
        host text, fetch_kind text, lane text, shard text, lane_cap int, is_loopback boolean, crawl_delay_ms bigint,
        jobs jsonb)
    loop
        -- A `lastmod` spares a request only if the host gave a sound reply after the moment that it names.
        select array_agg(j.key), jsonb_agg(j) into v_settled, v_unsent
        from jsonb_to_recordset(g.jobs) j (key uuid, other_keys uuid[], url text, lastmod text, lastmod_at timestamptz,
                                           reader int, fallback_reason text, is_recall boolean, documents_of text)
        where case when j.fallback_reason is not null or j.is_recall then true
                   when j.lastmod_at is null or r.previous is null then false
                   else (select trouble is null and lastmod = j.lastmod and downloaded_at > trusted_since(r)
                                and coalesce(checked_at, downloaded_at) > j.lastmod_at
                                and (not reply ? 'body' or (reply #>> '{reading,version}')::int = j.reader)
                                and coalesce(reply #>> '{reading,flaw}', 'textless') in ('textless', 'cut-short')
                         from last_good(r.previous, j.key, j.other_keys))
                        and (select true from jobs where key = j.key and run = r.no) is null end
          and j.key not in (select unnest(v_answered));
        if v_settled is not null then
            perform answer_from_previous(r, g.host, v_unsent);
        end if;
        continue when cardinality(v_settled) = jsonb_array_length(g.jobs);

        select id into v_queue from queues
        where host = g.host and run = r.no and fetch_kind = g.fetch_kind and lane = g.lane and shard = g.shard;
        if not found then
            insert into queues (run, host, fetch_kind, lane, shard, lane_cap, is_loopback)
            values (r.no, g.host, g.fetch_kind, g.lane, g.shard, g.lane_cap, g.is_loopback) returning id into v_queue;
        end if;
        insert into jobs (queue, run, key, other_keys, url, request, is_probe, due_at)
        select v_queue, r.no, j.key, j.other_keys, j.url, j.request, j.is_probe, case when j.is_probe then now() end
        from jsonb_to_recordset(g.jobs) j (key uuid, other_keys uuid[], url text, request text, is_probe boolean)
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
