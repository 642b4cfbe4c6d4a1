-- Until a run is judged, a page that it has answered has the previous run's version too.
create or replace function links_of(p_run int, p_keys uuid[]) returns table (url text, links bytea) language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    select page.url, page.links
    from unnest(p_keys) wanted, lateral (
        select url, links from page_versions
        where key = wanted and since <= p_run and (until is null or until > p_run)
          -- The concatenation leaves the primary key as the only way in.
          and corpus || '' = (select corpus from runs where no = p_run)
        order by since desc limit 1) page
    where octet_length(page.links) > 0
$$;
