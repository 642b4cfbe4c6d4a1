-- A 304 would carry damage into every later run. So the pages of p_run's corpus that name a missing body count as too old
-- to confirm, and what cannot be read of p_url is forgotten.
create or replace function distrust_pages(p_run int, p_url text) returns void language sql
set search_path = pgtrawl set jit = off as $$
    delete from page_versions where corpus = (select corpus from runs where no = p_run) and url = p_url;
    update page_versions p set downloaded_at = '-infinity'
    where corpus = (select corpus from runs where no = p_run) and exists (
        select from unnest(body || case when has_parts then parts_of(reply) end) named
        where named is not null and (select true from bodies where sha256 = named) is null);
$$;
