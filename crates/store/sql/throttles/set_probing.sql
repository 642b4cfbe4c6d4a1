-- Holds back all of a host's jobs but the probe, or lets them go again.
create or replace function set_probing(p_token bigint, p_run int, p_host text, p_is_probing boolean)
returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform planned_run(p_token, p_run);
    if p_is_probing then
        insert into breakers (run, throttle) values (p_run, p_host) on conflict do nothing;
    else
        delete from breakers where run = p_run and throttle = p_host and reason is null;
        perform wake(array(select id from queues where host = p_host and run = p_run));
    end if;
end $$;
