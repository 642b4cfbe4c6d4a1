-- Ends a call whose set has been verified, unless it has ended otherwise.
create or replace function complete_call(p_run int) returns void language plpgsql set search_path = pgtrawl as $$
begin
    if end_run(p_run, 'cancelled', null) then
        update api_calls set is_complete = true where run = p_run;
        perform announce_call(p_run, 'completed');
    end if;
end $$;
