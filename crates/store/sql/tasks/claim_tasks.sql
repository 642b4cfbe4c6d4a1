-- Hands a worker up to p_count of a kind's due tasks, the longest due first. They expire with its lease.
create or replace function claim_tasks(p_token bigint, p_kind text, p_count int) returns json language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    v_only_run int := (select only_run from workers where token = p_token);
    v_claimed json;
begin
    perform fence(p_token);
    with claimed as (
        update tasks set holder = p_token
        where id = any (array(
            select id from tasks
            where kind = p_kind and due_at <= now() and holder is null and (v_only_run is null or run = v_only_run)
            order by due_at, id limit p_count for no key update skip locked))
        returning id, run, payload, attempts, losses
    )
    select coalesce(json_agg(claimed), '[]') into v_claimed from claimed;
    return v_claimed;
end $$;
