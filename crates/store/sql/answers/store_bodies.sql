-- Keeps pruning from deleting a body that this transaction is about to name.
create or replace function store_bodies(p_hashes bytea[], p_bodies bytea[]) returns void language plpgsql as $$
begin
    perform pg_advisory_xact_lock_shared(lock_class('bodies'), 0);
    -- The worker sorts them, so that two transactions cannot wait for each other.
    insert into bodies select * from unnest(p_hashes, p_bodies) on conflict do nothing;
end $$;
