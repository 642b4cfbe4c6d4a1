-- All that a run's walks found, with what is left out.
create or replace function documents_of(p_run int) returns setof document_versions language sql stable as $$
    select * from pgtrawl.document_versions
    where corpus = (select corpus from pgtrawl.runs where no = p_run) and since <= p_run and (until is null or until > p_run)
$$;
