-- Keeps pruning from deleting a body that this transaction is about to name.
--
-- The bodies come one after another in p_bytes, since Postgres copies an array several times on its way in. Each reaches from
-- its own start to the next.
create or replace function store_bodies(p_hashes bytea[], p_starts int[], p_bytes bytea) returns void language plpgsql as $$
begin
    perform pg_advisory_xact_lock_shared(lock_class('bodies'), 0);
    -- The worker sorts them, so that two transactions cannot wait for each other.
    insert into bodies
    select p_hashes[n], substring(p_bytes from p_starts[n] for p_starts[n + 1] - p_starts[n])
    from generate_subscripts(p_hashes, 1) n
    on conflict do nothing;
end $$;
