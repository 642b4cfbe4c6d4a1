-- Deletes those of these bodies and conversions that nothing names any more.
create or replace function delete_unused(p_bodies bytea[], p_conversions uuid[], p_least_sample int)
returns void language plpgsql
set enable_seqscan = off set jit = off as $$
declare
    -- A body that was stored for an attempt that was then dropped is named by nothing. To find those, each call looks
    -- through a random range of all bodies, at least as long as its own work.
    c_sample constant int := greatest(p_least_sample, cardinality(p_bodies));
    c_from constant bytea := uuid_send(gen_random_uuid());
    v_unused bytea[] := unnamed_bodies(p_bodies || array(
        (select sha256 from bodies where sha256 >= c_from order by 1 limit c_sample)
        union all
        (select sha256 from bodies where sha256 < c_from order by 1 limit c_sample)
        limit c_sample));
begin
    if v_unused = '{}' and p_conversions = '{}' then
        return;
    end if;
    -- Only this last look holds up workers. Whoever names a body or a conversion shares the lock until it commits.
    perform pg_advisory_xact_lock(lock_class('bodies'), 0);
    v_unused := unnamed_bodies(v_unused);
    delete from bodies where sha256 = any (v_unused);
    -- A text that stands in outlives its body.
    delete from conversions c
    where key = any (p_conversions || array(select key from conversions where body = any (v_unused)))
      and (select true from document_versions where conversion = c.key limit 1) is null;
end $$;
