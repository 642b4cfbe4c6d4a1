-- Tells the holder of a due tick what to do: nothing, wait, or open a run of this schedule.
create or replace function begin_tick(p_corpus text, p_tick uuid) returns json language plpgsql
set search_path = pgtrawl as $$
declare
    s timetables;
begin
    select * into s from timetables where corpus = p_corpus and tick = p_tick;
    if not found then
        return '"outdated"';
    elsif tick_must_wait(p_corpus) then
        -- An open run whose command was killed would block every tick.
        perform hand_over(no, s.handover || '{"allow_removals": false}')
        from runs where corpus = p_corpus and state = 'open';
        return '"blocked"';
    end if;
    return json_build_object('due', json_build_object(
        'now', now(), 'next_tick_at', s.next_tick_at, 'cadence', s.cadence, 'seeds', s.seeds, 'config', s.config,
        'handover', s.handover));
end $$;
