-- What the view `schedules` shows: the corpora whose runs the workers open by themselves.
create table timetables (
    corpus text primary key,
    cadence jsonb not null,
    -- The cadence in words.
    description text not null,
    seeds json not null,
    config json not null,
    -- A stopped run is dropped at the next tick, and not resumed.
    restarts boolean not null,
    -- The payload of each run's task 'finalize'.
    handover jsonb not null,
    -- Names the one task that may open the next run. Every change replaces it, so no tick is taken twice.
    tick uuid not null default gen_random_uuid(),
    next_tick_at timestamptz not null,
    -- A run was asked for ahead of that.
    triggered_at timestamptz,
    scheduled_at timestamptz not null default now(),
    last_run_id uuid,
    -- What last went wrong. A later publication outdates it.
    problem text,
    problem_at timestamptz
);
