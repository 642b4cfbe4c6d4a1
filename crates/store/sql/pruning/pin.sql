-- Keeps the corpus's published run under a name. Returns the run that has the name, which may be an earlier one.
create or replace function pin(p_corpus text, p_name text) returns int language plpgsql
set search_path = pgtrawl as $$
begin
    perform lock_corpus(p_corpus);
    insert into pins select p_corpus, p_name, run from published_run(p_corpus) run where run is not null
    on conflict do nothing;
    return (select run from pins where corpus = p_corpus and name = p_name);
end $$;
