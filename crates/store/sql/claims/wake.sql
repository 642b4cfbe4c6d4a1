-- Tells claims that these queues have jobs. It always takes the row locks, so that no claim can be parking one.
create or replace function wake(p_queues bigint[]) returns void language plpgsql
set enable_seqscan = off set jit = off as $$
begin
    perform from queues where id = any (p_queues) order by id for no key update;
    update queues set ready_at = now()
    where id = any (p_queues)
      and (ready_at is null
           or ready_at > now() + case when is_saturated then saturated_recheck() * max_stretch() else '0' end);
end $$;
