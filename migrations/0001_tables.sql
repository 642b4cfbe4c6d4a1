-- The tables are private. What users may rely on is the views.

create table runs (
    no int generated always as identity primary key,
    id uuid not null unique,
    corpus text not null,
    state text not null default 'open'
        check (state in ('open', 'stopped', 'held', 'published', 'failed', 'cancelled')),
    -- Why it is stopped, held, failed or cancelled.
    reason text,
    -- A hash of the seeds and rules; only a command with the same one may join.
    fingerprint text not null,
    rules jsonb not null,
    limits jsonb not null,
    -- Raised whenever the limits change, so that workers read them again.
    revision int not null default 0,
    -- The published run whose answers are confirmed, or stand in during an outage. It may since have been pruned.
    previous int,
    budget_left bigint,
    deadline timestamptz,
    -- The token of the worker that admits this run's links.
    planner bigint,
    -- Every seed's walk has ended, and the run awaits finalize.
    is_walked boolean not null default false,
    -- Its files were asked for and are not all written, so the same command carries on with them.
    owes_files boolean not null default false,
    started_at timestamptz not null default now(),
    ended_at timestamptz
);
create unique index runs_one_unfinished on runs (corpus) where state in ('open', 'stopped', 'held');

-- Frontier entries that are not jobs yet. This changes all the time, so it is kept off the row that every claim reads.
create table backlogs (
    run int primary key references runs on delete cascade,
    entries bigint not null
);

create table seeds (
    run int not null references runs on delete cascade,
    -- Bytewise order of names; the earlier seed wins a contested URL.
    position int not null,
    name text not null,
    host text,
    seed json not null,
    outcome jsonb,
    primary key (run, position)
);

-- A row is a lease on life: its token fences every write, and its expiry is that of all the slots and jobs it holds.
create table workers (
    token bigint generated always as identity primary key,
    name text not null,
    manners text[] not null,
    -- Null takes every job.
    shards text[],
    -- Null works for every run.
    only_run int,
    concurrency int not null,
    joined_at timestamptz not null default now(),
    expires_at timestamptz not null
);

-- The jobs of one run that share a host, a manner, a lane and a shard. A claim picks a queue first, so that it never
-- scans the backlog of a saturated host.
create table queues (
    id bigint generated always as identity primary key,
    run int not null,
    host text not null,
    manner text not null,
    lane text not null,
    shard text not null,
    lane_cap int,
    is_loopback boolean not null,
    crawl_delay_ms bigint not null default 0,
    -- No fresh job is at or before this id. Starting here steps over dead rows that an old snapshot keeps.
    cursor bigint not null default 0,
    -- When a claim should next look here; null while there is no job.
    ready_at timestamptz,
    -- It waits for a slot, so a new job is no reason to look sooner.
    is_saturated boolean not null default false,
    unique (host, run, manner, lane, shard)
) with (fillfactor = 70);
create index queues_ready on queues (run, ready_at) where ready_at is not null;
create index queues_lane on queues (lane) where lane <> '';

-- Requests that have no final answer yet. The hot tables have no foreign keys: each would cost a row lock per page.
create table jobs (
    queue bigint not null,
    id bigint generated always as identity,
    run int not null,
    key uuid not null,
    url text not null,
    request text not null,
    is_probe boolean not null,
    attempts smallint not null default 0,
    -- The tokens of workers that died holding it.
    lost_by bigint[] not null default '{}',
    -- Not indexed, so that a claim is a heap-only update.
    holder bigint,
    -- Set when it comes back, since it is then behind the cursor.
    due_at timestamptz,
    primary key (queue, id),
    unique (key, run)
) with (fillfactor = 70);
create index jobs_due on jobs (queue, due_at) where due_at is not null;

-- One row for each slot in use. Rows are added only under the host's advisory lock.
create table leases (
    host text not null,
    slot int not null,
    token bigint not null,
    run int not null,
    lane text not null,
    primary key (host, slot)
);

-- What a host or lane has asked of all runs.
create table gates (
    name text primary key,
    paused_until timestamptz,
    pause_reason text,
    -- The earliest start of the next request to a paced host.
    next_start timestamptz,
    throttled_cap int,
    throttled_at timestamptz
) with (fillfactor = 70);

-- A host, lane or manner that one run has given up. Without a reason it is only being probed.
create table closures (
    run int not null references runs on delete cascade,
    gate text not null,
    reason text,
    primary key (run, gate)
);

-- Every attempt. Ordinals are drawn under the run's log lock, so within a run they are in commit order.
create table answers (
    run int not null,
    ordinal bigint generated always as identity,
    key uuid not null,
    is_final boolean not null,
    attempt smallint not null,
    requests smallint not null,
    status smallint,
    is_refusal boolean not null,
    worker bigint,
    started_at timestamptz not null,
    elapsed_ms real not null,
    -- When the reply's body last came over the wire.
    downloaded_at timestamptz,
    host text not null,
    url text not null,
    lastmod text,
    trouble text,
    reply jsonb,
    links bytea
) with (toast_tuple_target = 8160);
create unique index answers_final on answers (run, key) where is_final;
-- The predicate is always true. It keeps a planner without statistics from using this index to look up a key.
create index answers_log on answers (run, ordinal) where ordinal > 0;
alter table answers alter links set storage external;

create table bodies (
    sha256 bytea primary key,
    zstd bytea not null
) with (toast_tuple_target = 8160);
alter table bodies alter zstd set storage external;

-- Conversions to text, so that unchanged content is converted once.
create table texts (
    body bytea not null,
    variant uuid not null,
    sha256 bytea not null,
    bytes bigint not null,
    zstd bytea not null,
    primary key (body, variant)
);
alter table texts alter zstd set storage external;

-- What the fleet found. A URL can outgrow an index entry, so its first 600 characters give the order and a hash
-- gives the identity.
create table run_documents (
    run int not null,
    key uuid not null,
    -- The lower one wins a contested URL.
    rank bigint not null,
    bytes bigint not null,
    sha256 bytea not null,
    url text collate "C" not null,
    content_type text not null,
    source text not null,
    metadata json
);
create unique index run_documents_by_url on run_documents (run, left(url, 600), key);

create table run_failures (
    run int not null references runs on delete cascade,
    key uuid not null,
    url text not null,
    status smallint,
    reason text not null,
    is_stale boolean not null,
    primary key (run, key)
);

-- How `run` differs from `base`, which is 0 for an empty corpus.
create table run_changes (
    run int not null,
    base int not null,
    key uuid not null,
    url text collate "C" not null,
    change text not null check (change in ('added', 'changed', 'removed')),
    -- Null until the texts have been compared.
    text_changed boolean
);
create unique index run_changes_by_url on run_changes (run, base, left(url, 600), key);

create table run_events (
    id bigint generated always as identity primary key,
    run int not null references runs on delete cascade,
    at timestamptz not null default clock_timestamp(),
    kind text not null,
    gate text,
    message text not null,
    wait_ms bigint,
    -- The name of the worker that met a pause.
    worker text
);
create index run_events_by_run on run_events (run, id);
