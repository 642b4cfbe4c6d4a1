-- Stores what the planner's cursors have passed, and queues what they need next. A planner that takes over says
-- everything again, so all of it is idempotent.
create or replace function admit(
    p_token bigint, p_run int, p_requests jsonb, p_documents jsonb, p_failures jsonb, p_seeds jsonb,
    p_hashes bytea[], p_bodies bytea[])
returns uuid[] language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    r runs := planned_run(p_token, p_run);
    s record;
    v_urls text[];
    v_sizes bigint[];
begin
    perform store_bodies(p_hashes, p_bodies);
    with admitted as (
        insert into run_documents as known (run, key, rank, bytes, sha256, url, content_type, source, metadata)
        select distinct on (key) p_run, key, rank, bytes, decode(sha256, 'hex'), url, content_type, source, metadata::json
        from jsonb_to_recordset(p_documents) as (
            key uuid, rank bigint, bytes bigint, sha256 text, url text, content_type text, source text, metadata text)
        order by key, rank
        on conflict (run, left(url, 600), key) do update
            set (rank, bytes, sha256, content_type, source, metadata) =
                (excluded.rank, excluded.bytes, excluded.sha256, excluded.content_type, excluded.source, excluded.metadata)
            where excluded.rank < known.rank
        returning url, bytes
    )
    select array_agg(url), array_agg(bytes) into v_urls, v_sizes from admitted;
    if v_urls is not null then
        perform queue_conversions(r, v_urls, v_sizes);
    end if;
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
