-- Deletes some of the calls whose time is up, with all that only they name. Returns how many went.
create or replace function expire_calls() returns int language plpgsql set search_path = pgtrawl as $$
declare
    -- Deleting bodies holds up workers until the transaction ends.
    c_at_once constant int := 50;
    v_runs int[] := array(select run from api_calls where expires_at <= now() order by run limit c_at_once);
begin
    perform end_run(no, 'cancelled', null) from runs where no = any (v_runs) and state in ('open', 'stopped');
    return (select coalesce(sum(prune(corpus, 0)), 0) from (select corpus from runs where no = any (v_runs) order by no) expired);
end $$;
