-- Held while a corpus's runs are opened, ended or pruned.
create or replace function lock_corpus(p_corpus text) returns void language sql as $$
    select pg_advisory_xact_lock(pgtrawl.lock_class('corpus'), hashtext(p_corpus))
$$;
