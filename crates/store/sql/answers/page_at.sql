-- The version of a page that counted in a run, under its key or else under the other that it may have.
--
-- `offset 0` leaves the primary key as the only way in. Stale statistics could otherwise have each lookup read the corpus.
create or replace function page_at(p_corpus text, p_run int, p_key uuid, p_other_key uuid default null)
returns setof page_versions language sql stable as $$
    select * from (select * from pgtrawl.page_versions where key = p_key and p_run is not null
                   union all
                   select * from pgtrawl.page_versions where key = p_other_key and p_run is not null
                   offset 0) v
    where corpus = p_corpus and since <= p_run and (until is null or until > p_run)
    limit 1
$$;
