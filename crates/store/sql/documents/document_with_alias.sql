-- The URL of the run's document that has this alias.
create or replace function document_with_alias(p_run int, p_alias text) returns text language sql stable
set search_path = pgtrawl set jit = off as $$
    select url from documents_of(p_run) where p_alias = any (aliases) limit 1
$$;
