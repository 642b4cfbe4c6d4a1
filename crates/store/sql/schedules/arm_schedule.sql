-- Replaces a schedule's task after any change to its row. The caller holds the corpus's lock.
create or replace function arm_schedule(p_corpus text) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    s timetables;
begin
    delete from tasks where kind = 'tick' and name = p_corpus;
    update timetables set tick = gen_random_uuid() where corpus = p_corpus returning * into s;
    if found then
        perform add_task('tick', p_corpus, null, jsonb_build_object('corpus', p_corpus, 'id', s.tick),
                         least(s.next_tick_at, s.triggered_at));
    end if;
end $$;
