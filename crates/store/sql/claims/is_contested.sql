-- Whether anybody may be waiting for a slot that this worker holds: a second run, a worker without a slot, or a host that has
-- jobs and fewer slots than it could. `top_up` tells of those that wait for one host's slots.
create or replace function is_contested(p_token bigint) returns boolean language plpgsql stable as $$
begin
    return (select count(*) > 1
                   or exists (select from workers w
                              where token <> p_token and not exists (select from leases where token = w.token))
                   or exists (select from queues where run = min(open_run.no) and ready_at is not null and not is_saturated)
            from (select no from runs where state = 'open' and not is_walked limit 2) open_run);
end $$;
