-- Stores a batch of one run's attempts. Those whose job the worker no longer holds are dropped.
create or replace function record(
    p_token bigint, p_run int, p_attempts jsonb, p_links bytea[], p_hashes bytea[], p_bodies bytea[]
)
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

    -- An unchanged page keeps its links; a page in an outage keeps its whole last good reply. Any other reply is stored
    -- with the one before it, so that it can be judged even after that run is pruned.
    insert into answers (run, key, is_final, attempt, requests, status, is_refusal, worker, started_at, elapsed_ms, host,
                         url, trouble, failure, downloaded_at, checked_at, lastmod, reply, links, earlier)
    select p_run, t.key, t.retry_ms is null, t.attempt, t.requests, t.status, t.is_refusal, t.worker,
           now() - milliseconds(t.age_ms), t.elapsed_ms, t.host, t.url, t.trouble, t.failure,
           coalesce(case when t.draws_on_previous then p.downloaded_at end, now()),
           case when t.trouble is null then now() - milliseconds(t.age_ms) else coalesce(p.checked_at, p.downloaded_at) end,
           case when t.trouble is null then t.lastmod else p.lastmod end,
           coalesce(t.reply, p.reply), coalesce(case when t.draws_on_previous then p.links end, t.links),
           case when p.reply is null then null
                when t.draws_on_previous or (t.reply -> 'body', t.reply -> 'location', t.reply -> 'status')
                     is not distinct from (p.reply -> 'body', p.reply -> 'location', p.reply -> 'status') then '"same"'
                else jsonb_build_object('other', p.reply - 'parts') end
    from rows from (
        jsonb_to_recordset(p_attempts) as (
            key uuid, other_keys uuid[], retry_ms bigint, attempt smallint, requests smallint, status smallint,
            is_refusal boolean, worker bigint, age_ms real, elapsed_ms real, host text, url text, trouble text,
            failure text, lastmod text, reply jsonb, draws_on_previous boolean),
        unnest(p_links)
    ) t (key, other_keys, retry_ms, attempt, requests, status, is_refusal, worker, age_ms, elapsed_ms, host, url, trouble,
         failure, lastmod, reply, draws_on_previous, links)
    left join lateral (select * from last_good(v_previous, t.key, t.other_keys)
                       where v_previous is not null and (t.draws_on_previous or t.reply is not null) offset 0) p on true
    where t.key = any (v_held);
    if v_queues is not null then
        perform wake(v_queues);
    end if;
end $$;
