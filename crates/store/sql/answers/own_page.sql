-- What a run's own request for a page gave, if that differs from the previous run's version.
create or replace function own_page(p_run int, p_key uuid) returns setof page_versions language sql stable as $$
    select * from pgtrawl.page_versions where key = p_key and since = p_run and not is_stand_in limit 1
$$;
