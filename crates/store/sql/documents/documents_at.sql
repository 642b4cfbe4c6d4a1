-- Without the settings, stale statistics would have each lookup read the whole run.
create or replace function documents_at(p_run int, p_urls text[]) returns setof run_documents language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    select d.* from unnest(p_urls) wanted,
         lateral (select * from run_documents where run = p_run and left(url, 600) = left(wanted, 600) and url = wanted
                  limit 1) d
$$;
