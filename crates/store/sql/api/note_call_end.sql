-- The part of end_run that is for API calls.
--
-- Pruning works by corpus, and has a cost and a lock for each. So the calls that expire at about one time become one.
create or replace function note_call_end(p_run int) returns void language plpgsql set search_path = pgtrawl as $$
begin
    perform announce_call(no, 'failed', reason) from runs where no = p_run and state = 'failed';
    update runs set corpus = 'API calls until ' || to_char(
        date_bin('15 minutes', expires_at, 'epoch') at time zone 'UTC' + interval '15 minutes', 'YYYY-MM-DD HH24:MI')
    from api_calls where no = p_run and run = p_run;
end $$;
