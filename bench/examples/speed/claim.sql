-- The median buffers of a claim that gives back four slots and takes four more, as a worker does at the end of a slice.
create procedure measure_claim(inout buffers bigint) language plpgsql as $$
declare
    v_token bigint;
    v_slots jsonb;
    v_plan json;
    v_samples bigint[] := '{}';
begin
    insert into pgtrawl.workers (name, fetch_kinds, concurrency, expires_at)
    values ('bench', '{anonymous}', 4, now() + interval '1 hour') returning token into v_token;
    for round in 1..40 loop
        commit;
        select coalesce(jsonb_agg(jsonb_build_object(
            'queue', id, 'run', run, 'host', host, 'cursor', cursor, 'released', slots, 'returned', '[]'::jsonb, 'wants', 0)), '[]')
        into v_slots
        from pgtrawl.queues join (select host, array_agg(slot) as slots from pgtrawl.leases group by host) held using (host);
        execute format('explain (analyze, buffers, format json) select pgtrawl.claim(%s, %L, 4, true)', v_token, v_slots)
        into v_plan;
        assert (select count(*) from pgtrawl.leases) = 4, 'the claim got nothing';
        v_samples := v_samples || (v_plan #>> '{0,Plan,Shared Hit Blocks}')::bigint + (v_plan #>> '{0,Plan,Shared Read Blocks}')::bigint;
    end loop;
    -- The first rounds also read the catalogs.
    select percentile_disc(0.5) within group (order by sample) into buffers from unnest(v_samples[6:]) sample;
end $$;
