-- Ends planning. Jobs that are left were only fetched ahead, and are not needed.
create or replace function finish_walk(p_token bigint, p_run int) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform planned_run(p_token, p_run);
    perform lock_log(p_run);
    delete from jobs where run = p_run;
    update runs set is_walked = true, planner = null where no = p_run;
    update tasks set due_at = now() where kind = 'finalize' and name = (select id::text from runs where no = p_run);
    perform add_task('verify-call', run::text, run, 'null') from api_calls where run = p_run and kind in ('crawl', 'batch');
end $$;
