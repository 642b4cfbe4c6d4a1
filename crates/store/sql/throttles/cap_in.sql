-- The cap that a run's limits give a host: what `set_cap` has set, or else the host's own, or else that of all hosts.
create or replace function cap_in(p_limits jsonb, p_host text) returns int language sql immutable as $$
    select coalesce(p_limits -> 'caps' ->> p_host, p_limits -> 'hosts' -> p_host ->> 'cap', p_limits ->> 'per_host')::int
$$;
