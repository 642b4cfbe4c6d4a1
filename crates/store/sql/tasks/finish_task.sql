-- Deletes a task that this worker holds, or puts it off for p_retry_ms.
create or replace function finish_task(p_token bigint, p_id bigint, p_retry_ms bigint) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform fence(p_token);
    if p_retry_ms is null then
        delete from tasks where id = p_id and holder = p_token;
    else
        update tasks set holder = null, attempts = attempts + 1, due_at = clock_timestamp() + milliseconds(p_retry_ms)
        where id = p_id and holder = p_token;
    end if;
end $$;
