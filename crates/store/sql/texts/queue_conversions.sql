-- Makes tasks of documents that a run has just found, if its corpus keeps text. Small documents share one.
create or replace function queue_conversions(r runs, p_urls text[], p_sizes bigint[]) returns void language plpgsql as $$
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
              from unnest(p_urls, p_sizes) d (url, bytes)) parts
        group by part;
    end if;
end $$;
