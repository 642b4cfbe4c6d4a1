-- Makes tasks of documents that a run has just found, if its corpus keeps text. Small documents share one.
create or replace function queue_conversions(r runs, p_documents json) returns void language plpgsql as $$
declare
    -- Enough to pay for a task's round trips, and little enough to spread over the workers.
    c_task_bytes constant bigint := 512 * 1024;
    -- What a document costs beside its bytes.
    c_min_bytes constant bigint := 8 * 1024;
begin
    if exists (select from text_settings where corpus = r.corpus and (settings -> 'text')::boolean) then
        insert into tasks (kind, run, payload)
        select 'convert', r.no, jsonb_agg(url)
        from (select url, sum(greatest(bytes, c_min_bytes)) over (rows unbounded preceding)::bigint / c_task_bytes as part
              from json_to_recordset(p_documents) d (url text, bytes bigint)) parts
        group by part;
    end if;
end $$;
