-- A lookup for each document, since a join could read every corpus's bodies.
create or replace function documents_without_body(p_run int) returns text[] language sql stable
set search_path = pgtrawl set jit = off as $$
    select array(select url from documents_of(p_run) d
                 where (select true from bodies where sha256 = d.sha256) is null order by url)
$$;
