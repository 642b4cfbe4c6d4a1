-- Of an open run: pages a second over its latest answers, and how many more documents its page limits allow.
-- The rate is that of the last 15 seconds. At most 5,000 answers are read, which bounds the cost for a fast run.
create or replace function pace(p_run int, out pages_per_s double precision, out room bigint) language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    select count(*) filter (where is_final) / greatest(1, extract(epoch from now() - min(started_at))),
           greatest(0, (select sum((seed ->> 'max_pages')::bigint) from seeds where run = p_run)
                       - coalesce((select documents from tallies where run = p_run), 0))
    from (select is_final, requests, started_at, elapsed_ms from answers where run = p_run
          order by ordinal desc limit 5000) latest
    where requests > 0 and started_at + milliseconds(elapsed_ms) > now() - interval '15 seconds'
$$;
