-- Stores what the planner's cursors have passed, and queues what they need next. A planner that takes over says
-- everything again, so all of it is idempotent.
create or replace function admit(
    p_token bigint, p_run int, p_requests jsonb, p_documents json, p_failures jsonb, p_seeds jsonb,
    p_hashes bytea[], p_starts int[], p_bytes bytea)
returns uuid[] language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    r runs;
    s record;
begin
    perform fence(p_token);
    if cardinality(p_hashes) > 0 or p_requests <> '[]' then
        perform store_bodies(p_hashes, p_starts, p_bytes);
    end if;
    -- Before the run is read, so that nothing is added to one whose differences have just been undone.
    perform lock_log(p_run);
    r := planned_run(p_token, p_run);
    if p_documents::text <> '[]' then
        perform store_documents(r, p_documents, false);
        perform queue_conversions(r, p_documents);
    end if;
    if p_failures <> '[]' then
        insert into run_failures
        select p_run, * from jsonb_to_recordset(p_failures) as (key uuid, url text, status smallint, reason text, stale boolean)
        on conflict do nothing;
    end if;
    if p_seeds <> '[]' then
        for s in select * from jsonb_to_recordset(p_seeds) as (position int, outcome jsonb) loop
            update seeds set outcome = s.outcome where run = p_run and position = s.position;
        end loop;
    end if;
    return case when p_requests = '[]' then '{}' else add_jobs(r, p_requests) end;
end $$;
