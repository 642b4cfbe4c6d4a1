-- Deletes a task that this worker holds, or puts it off for p_due_ms. `attempts` counts its failures in a row.
create or replace function finish_task(p_token bigint, p_id bigint, p_due_ms bigint, p_has_failed boolean) returns void
language plpgsql
set search_path = pgtrawl set enable_seqscan = off set jit = off as $$
begin
    perform fence(p_token);
    if p_due_ms is null then
        delete from tasks where id = p_id and holder = p_token;
    else
        update tasks set holder = null, attempts = case when p_has_failed then attempts + 1 else 0 end,
                         due_at = clock_timestamp() + milliseconds(p_due_ms)
        where id = p_id and holder = p_token;
    end if;
end $$;
