-- A page of the noted changes, read as `documents_after` reads documents.
create or replace function changes_after(p_run int, p_base int, p_after text, p_limit int, p_only_uncompared boolean)
returns table (url text, change text, text_changed boolean, cause text) language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    (select url, change, text_changed, cause from run_changes
     where run::bigint = p_run and base = p_base and left(url, 600) >= left(p_after, 600) and url > p_after
       and (text_changed is null or not p_only_uncompared)
     order by left(url, 600), url limit p_limit)
    union all
    select url, 'added', true, null from documents_after(p_run, p_after, p_limit, false) where p_base is null
$$;
