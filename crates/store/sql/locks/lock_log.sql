-- Puts a run's writers in line, so that the ordinals of its answers are in commit order.
create or replace function lock_log(p_run int) returns void language plpgsql as $$
begin
    perform pg_advisory_xact_lock(pgtrawl.lock_class('log'), p_run);
end $$;
