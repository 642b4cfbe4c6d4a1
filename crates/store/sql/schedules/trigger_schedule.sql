-- Asks for a run now, and leaves the ticks where they are. False if the corpus has no schedule.
create or replace function trigger_schedule(p_corpus text) returns boolean language plpgsql
set search_path = pgtrawl as $$
begin
    perform lock_corpus(p_corpus);
    update timetables set triggered_at = now() where corpus = p_corpus and triggered_at is null;
    if found then
        perform arm_schedule(p_corpus);
    end if;
    return exists (select from timetables where corpus = p_corpus);
end $$;
