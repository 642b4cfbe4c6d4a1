-- Makes a run that nobody plans ask again for each robots.txt that is over a day old (RFC 9309, section 2.4).
--
-- The new rules may admit other pages, so the walks begin again, and with them the jobs.
create or replace function expire_robots(p_run int) returns void language plpgsql set search_path = pgtrawl as $$
declare
    v_keys uuid[];
begin
    if not exists (select from runs
                   where no = p_run and state in ('open', 'stopped') and not is_walked
                     and started_at < now() - interval '1 day'
                     and not exists (select from workers where token = planner and expires_at > now())) then
        return;
    end if;
    perform lock_log(p_run);
    with expired as (
        update answers set is_final = false
        where run = p_run and is_final and is_robots_txt and started_at < now() - interval '1 day'
        returning key
    )
    select array_agg(key) into v_keys from expired;
    if v_keys is not null then
        delete from page_versions where key = any (v_keys) and since = p_run;
        perform forget_walks(p_run);
        delete from jobs where run = p_run;
        update queues set crawl_delay_ms = 0 where run = p_run;
    end if;
end $$;
