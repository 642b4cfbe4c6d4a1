-- Whether all these staged bodies are still there. If so, they stay until this transaction has named them.
create or replace function hold_bodies(p_hashes bytea[]) returns boolean language plpgsql
set search_path = pgtrawl set enable_seqscan = off set jit = off as $$
begin
    perform pg_advisory_xact_lock_shared(lock_class('bodies'), 0);
    return (select count(*) from bodies where sha256 = any (p_hashes)) = cardinality(p_hashes);
end $$;
