-- Ends planning. p_unfound are the documents that the run has so far and no walk gave. Jobs that are left were only fetched
-- ahead, and are not needed.
create or replace function finish_walk(p_token bigint, p_run int, p_unfound uuid[], p_reused bigint, p_documents bigint)
returns void language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
    perform fence(p_token);
    perform lock_log(p_run);
    perform remove_documents(planned_run(p_token, p_run), p_unfound);
    insert into tallies (run, reused, documents) values (p_run, p_reused, p_documents)
    on conflict (run) do update set reused = p_reused, documents = p_documents;
    delete from jobs where run = p_run;
    update runs set is_walked = true, planner = null where no = p_run;
    update tasks set due_at = now() where kind = 'finalize' and name = (select id::text from runs where no = p_run);
    perform add_task('verify-call', run::text, run, 'null') from api_calls where run = p_run and kind in ('crawl', 'batch');
end $$;
