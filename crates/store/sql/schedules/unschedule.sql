-- No run begins after this. One that is open is still taken to its end. False if the corpus had no schedule.
create or replace function unschedule(p_corpus text) returns boolean language plpgsql
set search_path = pgtrawl as $$
begin
    perform lock_corpus(p_corpus);
    delete from timetables where corpus = p_corpus;
    if not found then
        return false;
    end if;
    perform arm_schedule(p_corpus);
    return true;
end $$;
