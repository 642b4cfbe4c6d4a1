-- Sets one host's cap in every run that may still fetch, and tells which those are.
--
-- `caps` is no field of `Limits`, so no later run inherits it.
create or replace function set_cap(p_host text, p_cap int) returns json language sql set search_path = pgtrawl as $$
    with changed as (
        update runs
        set limits = limits || jsonb_build_object('caps', coalesce(limits -> 'caps', '{}') || jsonb_build_object(p_host, p_cap)),
            revision = revision + 1
        where state in ('open', 'stopped')
        returning no, corpus
    ), users as (
        select no from changed where exists (select from queues where host = p_host and run = no)
    ), noted as (
        insert into run_events (run, kind, throttle, message)
        select no, 'cap', p_host, format('the cap of %s was set to %s', p_host, p_cap) from users
    )
    select json_build_object('corpora', array(select corpus from changed order by 1), 'is_used', exists (select from users))
$$;
