-- A page in bytewise order of URL. Without the settings, stale statistics would have each page sort the whole run.
-- Only a URL's first 600 characters are indexed, since a whole one can outgrow an index entry.
create or replace function documents_after(p_run int, p_after text, p_limit int)
returns setof run_documents language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    select * from run_documents where run = p_run and left(url, 600) >= left(p_after, 600) and url > p_after
    order by left(url, 600), url limit p_limit
$$;
