-- Deletes the calls whose time is up, with all that only they name. Returns how many went.
create or replace function expire_calls() returns int language plpgsql set search_path = pgtrawl as $$
begin
    perform end_run(no, 'cancelled', null) from runs join api_calls on run = no
    where state in ('open', 'stopped') and expires_at <= now();
    return (select coalesce(sum(prune(corpus, 0)), 0)
            from (select corpus from runs join api_calls on run = no group by corpus having max(expires_at) <= now()
                  order by corpus) expired);
end $$;
