-- Ends a run at its operator's word. The grace of a hold stops with it, or else it would run out unseen, and let the next
-- mistake through.
create or replace function cancel_run(p_run int) returns void language plpgsql set search_path = pgtrawl as $$
begin
    if end_run(p_run, 'cancelled', '`pgtrawl cancel` ended it') then
        delete from clocks where run = p_run and subject = 'hold';
    end if;
end $$;
