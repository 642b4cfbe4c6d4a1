-- How many times longer than usual a run's slots are kept, and its saturated queues left alone.
--
-- Each turn of a slot leaves dead rows in `queues` and `leases`. While an old snapshot keeps them, as during pg_dump,
-- every claim steps over them all. So turns double in length each time the snapshot's age does, unless somebody waits
-- for a turn who cannot make up the time: another run, or a paced host.
create or replace function stretch_for(p_run int) returns int language plpgsql as $$
declare
    -- A busy worker commits this many transactions in under half a second.
    c_young_age constant int := 50;
    c_recently constant interval := '10 seconds';
    -- Autovacuum has no user, and holds nothing back. A standby's feedback has no database.
    v_age int := (select max(age(backend_xmin)) from pg_stat_get_activity(null)
                  where usesysid is not null
                    and (datid is null or datid = (select oid from pg_database where datname = current_database())));
begin
    if coalesce(v_age, 0) < 2 * c_young_age then
        return 1;
    elsif exists (select from runs where state = 'open' and not is_walked and no <> p_run)
          or exists (select from throttles where next_start > now() - c_recently) then
        return 1;
    end if;
    return least(max_stretch(), 2 ^ floor(log(2, v_age / c_young_age)));
end $$;
