-- Stores or replaces a schedule. One whose cadence stays keeps its next tick, so saying it again loses and adds no run.
create or replace function put_schedule(
    p_corpus text, p_cadence jsonb, p_description text, p_first_tick_at timestamptz, p_seeds json, p_config json,
    p_restarts boolean, p_handover jsonb, p_runs_now boolean
) returns void language plpgsql set search_path = pgtrawl as $$
begin
    perform lock_corpus(p_corpus);
    insert into timetables as known (corpus, cadence, description, next_tick_at, seeds, config, restarts, handover)
    values (p_corpus, p_cadence, p_description, p_first_tick_at, p_seeds, p_config, p_restarts, p_handover)
    on conflict (corpus) do update
    set cadence = p_cadence, description = p_description, seeds = p_seeds, config = p_config,
        restarts = p_restarts, handover = p_handover,
        next_tick_at = case when known.cadence = p_cadence then known.next_tick_at else p_first_tick_at end,
        scheduled_at = case when known.cadence = p_cadence then known.scheduled_at else now() end;
    update timetables set triggered_at = coalesce(triggered_at, now()) where corpus = p_corpus and p_runs_now;
    perform arm_schedule(p_corpus);
end $$;
