-- The version of a page that a final row of the log stands for: its run's own, or else the previous run's.
create or replace function page_of(a answers) returns setof page_versions language sql stable as $$
    select * from pgtrawl.own_page(a.run, a.key)
    union all
    select base.* from pgtrawl.runs r, pgtrawl.page_at(r.corpus, r.previous, a.key, a.other_key) base where r.no = a.run
    limit 1
$$;
