-- Pays for requests that a job sends beyond its first. A budget that falls short is emptied, so that the run stops.
create or replace function charge(p_token bigint, p_run int, p_host text, p_requests bigint, p_delay_ms bigint)
returns boolean
language plpgsql set search_path = pgtrawl as $$
declare
    v_left bigint;
begin
    perform fence(p_token);
    if p_delay_ms > 0 then
        perform pg_advisory_xact_lock(lock_class('throttle'), hashtext(p_host));
        insert into throttles as known (name, next_start) values (p_host, now() + milliseconds(p_delay_ms))
        on conflict (name) do update set next_start = greatest(known.next_start, now()) + milliseconds(p_delay_ms);
    end if;
    select budget_left into v_left from runs where no = p_run and budget_left is not null for no key update;
    if found then
        update runs set budget_left = greatest(0, v_left - p_requests) where no = p_run;
    end if;
    return coalesce(v_left >= p_requests, true);
end $$;
