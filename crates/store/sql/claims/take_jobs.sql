-- Hands up to p_count jobs of one queue to a worker, and charges them to the budget. The caller holds the host's lock.
--
-- A worker takes one poison job at a time, so that a page which kills workers does not drag others down with it.
create or replace function take_jobs(
    p_token bigint, r runs, p_queue bigint, p_count int, p_probe_only boolean,
    inout cursor bigint, inout takes_poison boolean, out taken json[], out is_starved boolean
) language plpgsql as $$
declare
    -- A job is poison once so many workers died holding it. One death says little: it takes all of a worker's jobs.
    c_poison_losses constant int := 2;
    v_count int := p_count;
    v_rows tid[];
    v_fresh tid[];
begin
    if r.budget_left is not null then
        v_count := least(v_count, coalesce(
            (select budget_left from runs where no = r.no for no key update skip locked), 0));
    end if;
    is_starved := v_count < p_count;

    v_rows := array(
        select ctid from jobs
        where queue = p_queue and due_at <= now() and cardinality(lost_by) < c_poison_losses
          and (is_probe or not p_probe_only)
        order by due_at limit v_count for no key update skip locked);
    if takes_poison and cardinality(v_rows) < v_count then
        v_fresh := array(
            select ctid from jobs
            where queue = p_queue and due_at <= now() and cardinality(lost_by) >= c_poison_losses
              and (is_probe or not p_probe_only)
            order by due_at limit 1 for no key update skip locked);
        takes_poison := cardinality(v_fresh) = 0;
        v_rows := v_rows || v_fresh;
    end if;
    if not p_probe_only then
        select array_agg(ctid), greatest(cursor, max(id)) into v_fresh, cursor
        from (select ctid, id from jobs where queue = p_queue and id > cursor and holder is null and due_at is null
              order by id limit v_count - cardinality(v_rows) for no key update skip locked) fresh;
        v_rows := v_rows || v_fresh;
    end if;

    with claimed as (
        update jobs set holder = p_token, due_at = null where ctid = any (v_rows)
        returning id, key, other_key, request, attempts, cardinality(lost_by) as losses
    )
    select coalesce(array_agg(json_build_object(
        'request', request::json, 'attempts', attempts, 'losses', losses,
        'last_good', case when r.previous is not null then
            (select json_build_object('reply', reply::json, 'is_trusted', coalesce(downloaded_at > r.trusted_since, false))
             from page_at(r.corpus, r.previous, claimed.key, other_key) where reply is not null) end
    ) order by id), '{}') into taken
    from claimed;
    if r.budget_left is not null and cardinality(taken) > 0 then
        update runs set budget_left = budget_left - cardinality(taken) where no = r.no;
    end if;
end $$;
