-- Stores a batch of one run's attempts. Those whose job the worker no longer holds are dropped.
-- p_final are the keys of those that will not be tried again.
--
-- p_staged are bodies that were sent ahead. If pruning has taken one since, nothing is recorded.
--
-- It is a procedure because planning a `select` would copy its parameters twice.
create or replace procedure record(
    p_token bigint, p_run int, p_final uuid[], p_attempts json, p_replies text[], p_links bytea[], p_staged bytea[],
    p_hashes bytea[], p_starts int[], p_bytes bytea, out is_recorded boolean
) language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
    r runs;
    v_held uuid[];
    v_queues bigint[];
    v_queue bigint;
    a record;
begin
    perform fence(p_token);
    perform store_bodies(p_hashes, p_starts, p_bytes);
    is_recorded := (select count(*) from bodies where sha256 = any (p_staged)) = cardinality(p_staged);
    if not is_recorded then
        return;
    end if;
    perform lock_log(p_run);
    with finished as (delete from jobs where key = any (p_final) and run = p_run and holder = p_token returning key)
    select array_agg(key) into v_held from finished;
    if cardinality(p_final) < cardinality(p_replies) then
        for a in select * from json_to_recordset(p_attempts) as (key uuid, retry_ms bigint, spent smallint)
                 where retry_ms is not null
        loop
            update jobs set holder = null, attempts = a.spent, due_at = clock_timestamp() + milliseconds(a.retry_ms)
            where key = a.key and run = p_run and holder = p_token returning queue into v_queue;
            continue when not found;
            v_held := v_held || a.key;
            v_queues := v_queues || v_queue;
        end loop;
    end if;
    select * into r from runs where no = p_run;
    perform log_attempts(r, p_attempts, p_replies, p_links, v_held);
    if v_queues is not null then
        perform wake(v_queues);
    end if;
end $$;
