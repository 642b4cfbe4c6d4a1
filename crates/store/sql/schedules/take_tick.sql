-- Opens or resumes a tick's run and moves the schedule on, in one transaction: however workers die, a tick is taken
-- once. The result is open_run's outcome, or null if the tick was not taken.
create or replace function take_tick(
    p_token bigint, p_corpus text, p_tick uuid, p_next_tick_at timestamptz,
    p_id uuid, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_seeds json, p_requests jsonb
) returns text language plpgsql set search_path = pgtrawl as $$
declare
    s timetables;
    v_resumes boolean;
    opened record;
begin
    perform fence(p_token);
    perform lock_corpus(p_corpus);
    select * into s from timetables where corpus = p_corpus and tick = p_tick;
    if not found or tick_must_wait(p_corpus) then
        return null;
    end if;
    -- A run that was stopped after its walk is one that could not be published.
    v_resumes := not s.restarts and exists (
        select from runs where corpus = p_corpus and state = 'stopped' and fingerprint = p_fingerprint and not is_walked);
    select * into opened from open_run(p_id, p_corpus, p_fingerprint, p_rules, p_limits, p_seeds, p_requests,
                                       not v_resumes, (s.handover ->> 'allow_removals')::boolean, false);
    if opened.outcome <> 'unrelated' then
        perform hand_over(opened.run_no, s.handover);
        update timetables set last_run_id = (select id from runs where no = opened.run_no) where corpus = p_corpus;
    else
        perform note_problem(p_corpus, 'no run was opened, since the schedule''s sources have no host in common with '
                                       'the corpus''s; schedule it again, with --allow-removals if that is intended');
    end if;
    update timetables set next_tick_at = p_next_tick_at, triggered_at = null where corpus = p_corpus;
    perform arm_schedule(p_corpus);
    return opened.outcome;
end $$;
