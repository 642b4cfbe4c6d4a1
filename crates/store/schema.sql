-- What the migrations lead to. A new database gets this in their place.
-- UPDATE_DOCS=1 cargo test --test sql rewrites this file.

create function keep_past_limits() returns trigger language plpgsql as $$
begin
    insert into pgtrawl.past_limits (run, limits) values (old.no, old.limits) on conflict do nothing;
    return null;
end $$;

create table answers (
    run integer not null,
    ordinal bigint not null generated always as identity,
    key uuid not null,
    is_final boolean not null,
    attempt smallint not null,
    requests smallint not null,
    status smallint,
    is_refusal boolean not null,
    worker bigint,
    started_at timestamp with time zone not null,
    elapsed_ms real not null,
    host text not null,
    url text not null,
    error text,
    failure text,
    is_robots_txt boolean not null default false,
    other_key uuid,
    constraint answers_pkey PRIMARY KEY (run, ordinal)
);
CREATE INDEX answers_robots ON answers USING btree (key, started_at) WHERE is_final AND is_robots_txt;
CREATE UNIQUE INDEX answers_final ON answers USING btree ((run::bigint), key) WHERE is_final;

create table bodies (
    sha256 bytea not null,
    zstd bytea not null,
    constraint bodies_pkey PRIMARY KEY (sha256)
) with (toast_tuple_target=8160);
alter table bodies alter zstd set storage external;

create table conversions (
    key uuid not null,
    body bytea not null,
    state text not null,
    reason text,
    title text not null,
    text_sha256 bytea not null,
    metadata jsonb not null,
    outline text not null,
    markdown text not null,
    constraint conversions_pkey PRIMARY KEY (key),
    constraint conversions_state_check CHECK (state = ANY (ARRAY['converted'::text, 'unconvertible'::text, 'failed'::text, 'interrupted'::text]))
);
CREATE INDEX conversions_by_body ON conversions USING btree (body);

create table document_versions (
    key uuid not null,
    since integer not null,
    until integer,
    bytes bigint not null,
    conversion uuid,
    is_left_out boolean not null default false,
    is_text_stale boolean not null default false,
    corpus text not null,
    url text collate "C" not null,
    sha256 bytea not null,
    content_type text not null,
    source text not null,
    seed text not null,
    metadata json,
    aliases text[],
    labels jsonb not null default '{}'::jsonb,
    text_error text,
    constraint document_versions_pkey PRIMARY KEY (key, since)
);
CREATE INDEX document_versions_by_body ON document_versions USING btree (sha256);
CREATE INDEX document_versions_by_conversion ON document_versions USING btree (conversion) WHERE conversion IS NOT NULL;
CREATE INDEX document_versions_by_run ON document_versions USING btree (corpus, since) WHERE corpus IS NOT NULL;
CREATE INDEX document_versions_by_url ON document_versions USING btree (corpus, "left"(url, 600));
CREATE INDEX document_versions_ended ON document_versions USING btree (corpus, until) WHERE until IS NOT NULL;

create table erasures (
    hash text not null,
    kind text not null,
    request uuid not null,
    constraint erasures_kind_check CHECK (kind = ANY (ARRAY['url'::text, 'bytes'::text, 'text'::text])),
    constraint erasures_pkey PRIMARY KEY (hash, kind, request)
);

create table function_sets (
    id integer not null generated always as identity,
    hash text not null,
    release integer[] not null,
    applied_at timestamp with time zone not null default now(),
    constraint function_sets_pkey PRIMARY KEY (id)
);

create table jobs (
    queue bigint not null,
    id bigint not null generated always as identity,
    run integer not null,
    key uuid not null,
    url text not null,
    request text not null,
    is_probe boolean not null,
    attempts smallint not null default 0,
    lost_by bigint[] not null default '{}'::bigint[],
    holder bigint,
    due_at timestamp with time zone,
    other_key uuid,
    constraint jobs_key_run_key UNIQUE (key, run),
    constraint jobs_pkey PRIMARY KEY (queue, id)
) with (fillfactor=50);
CREATE INDEX jobs_due ON jobs USING btree (queue, due_at) WHERE due_at IS NOT NULL;

create table leases (
    host text not null,
    slot integer not null,
    token bigint not null,
    run integer not null,
    lane text not null,
    constraint leases_pkey PRIMARY KEY (host, slot)
);

create table omissions (
    key uuid not null,
    since integer not null,
    until integer,
    corpus text not null,
    url text not null,
    cause text not null,
    detail text not null,
    seed text,
    constraint omissions_pkey PRIMARY KEY (key, since)
);
CREATE INDEX omissions_by_run ON omissions USING btree (corpus, since) WHERE corpus IS NOT NULL;

create table page_versions (
    key uuid not null,
    since integer not null,
    until integer,
    downloaded_at timestamp with time zone,
    checked_at timestamp with time zone,
    status smallint,
    is_stand_in boolean not null,
    has_parts boolean not null,
    corpus text not null,
    host text not null,
    url text not null,
    error text,
    failure text,
    lastmod text,
    body bytea,
    reply text,
    links bytea,
    constraint page_versions_pkey PRIMARY KEY (key, since, is_stand_in)
) with (toast_tuple_target=8160);
CREATE INDEX page_versions_by_body ON page_versions USING btree (body) WHERE body IS NOT NULL;
CREATE INDEX page_versions_by_run ON page_versions USING btree (corpus, since) WHERE corpus IS NOT NULL;
CREATE INDEX page_versions_ended ON page_versions USING btree (corpus, until) WHERE until IS NOT NULL;
CREATE INDEX page_versions_with_parts ON page_versions USING btree (has_parts) WHERE has_parts;
alter table page_versions alter links set storage external;

create table positions (
    corpus text not null,
    consumer text not null,
    run integer not null default 0,
    acknowledged_at timestamp with time zone,
    constraint positions_pkey PRIMARY KEY (corpus, consumer)
);

create table publications (
    run integer not null,
    id uuid not null,
    corpus text not null,
    published_at timestamp with time zone not null,
    has_texts boolean not null default false,
    has_chunks boolean not null default false,
    is_erasure boolean not null default false,
    constraint publications_id_key UNIQUE (id),
    constraint publications_pkey PRIMARY KEY (run)
);
CREATE INDEX publications_by_corpus ON publications USING btree (corpus, run);

create table published_chunks (
    corpus text not null,
    document uuid not null,
    id text not null,
    touched integer not null,
    url text collate "C" not null,
    position integer,
    tokens integer,
    headings text[],
    link text,
    labels jsonb not null,
    text text,
    title text,
    embed_text text,
    embed_sha256 bytea,
    constraint published_chunks_pkey PRIMARY KEY (corpus, document, id)
);
CREATE INDEX published_chunks_by_run ON published_chunks USING btree (corpus, touched) WHERE touched > 0;

create table published_texts (
    corpus text not null,
    key uuid not null,
    touched integer not null,
    conversion uuid,
    chunk_recipe uuid,
    url text collate "C" not null,
    title text,
    text_sha256 bytea,
    metadata jsonb,
    seed text,
    labels jsonb not null,
    constraint published_texts_pkey PRIMARY KEY (corpus, key)
);
CREATE INDEX published_texts_by_run ON published_texts USING btree (corpus, touched) WHERE touched > 0;

create table queues (
    id bigint not null generated always as identity,
    run integer not null,
    host text not null,
    fetch_kind text not null,
    lane text not null,
    shard text not null,
    lane_cap integer,
    is_loopback boolean not null,
    crawl_delay_ms bigint not null default 0,
    cursor bigint not null default 0,
    ready_at timestamp with time zone,
    is_saturated boolean not null default false,
    constraint queues_pkey PRIMARY KEY (id)
) with (fillfactor=70);
CREATE INDEX queues_by_host ON queues USING btree (host, run, fetch_kind, lane, shard);
CREATE INDEX queues_lane ON queues USING btree (lane) WHERE lane <> ''::text;
CREATE INDEX queues_ready ON queues USING btree (run, ready_at) WHERE ready_at IS NOT NULL;

create table run_changes (
    run integer not null,
    base integer not null,
    key uuid not null,
    url text collate "C" not null,
    change text not null,
    text_changed boolean,
    cause text,
    evidence text,
    constraint run_changes_change_check CHECK (change = ANY (ARRAY['added'::text, 'changed'::text, 'removed'::text])),
    constraint run_changes_pkey PRIMARY KEY (run, base, key)
);
CREATE INDEX run_changes_by_url ON run_changes USING btree ((run::bigint), base, "left"(url, 600));

create table runs (
    no integer not null generated always as identity,
    id uuid not null,
    corpus text not null,
    state text not null default 'open'::text,
    reason text,
    fingerprint text not null,
    rules jsonb not null,
    limits jsonb not null,
    revision integer not null default 0,
    previous integer,
    budget_left bigint,
    deadline timestamp with time zone,
    planner bigint,
    is_walked boolean not null default false,
    owes_files boolean not null default false,
    started_at timestamp with time zone not null default now(),
    ended_at timestamp with time zone,
    failure text,
    believes_removals boolean,
    stretch integer not null default 1,
    text_settings jsonb,
    chunk_recipe uuid,
    is_call boolean not null default false,
    release integer[],
    is_partial boolean not null default false,
    judged_as_of timestamp with time zone,
    trusted_since timestamp with time zone,
    keep_runs integer,
    is_amended boolean not null default false,
    constraint runs_failure_check CHECK (failure = ANY (ARRAY['verification'::text, 'every-seed-failed'::text, 'damaged-data'::text])),
    constraint runs_id_key UNIQUE (id),
    constraint runs_pkey PRIMARY KEY (no),
    constraint runs_state_check CHECK (state = ANY (ARRAY['open'::text, 'stopped'::text, 'held'::text, 'published'::text, 'failed'::text, 'cancelled'::text]))
);
CREATE TRIGGER limits_changed AFTER UPDATE OF limits ON runs FOR EACH ROW WHEN (old.limits <> new.limits) EXECUTE FUNCTION keep_past_limits();
CREATE UNIQUE INDEX runs_one_unfinished ON runs USING btree (corpus) WHERE state = ANY (ARRAY['open'::text, 'stopped'::text, 'held'::text]);

create table search_chunks (
    segment bigint not null,
    slot smallint not null,
    corpus text not null,
    document uuid not null,
    id text not null,
    stamp uuid not null,
    tokens integer not null,
    terms text not null,
    constraint search_chunks_pkey PRIMARY KEY (segment, slot)
) with (toast_tuple_target=8160);
CREATE INDEX search_chunks_by_document ON search_chunks USING btree (document, corpus);

create table search_indexes (
    corpus text not null,
    constraint search_indexes_pkey PRIMARY KEY (corpus)
);

create table search_postings (
    segment bigint not null,
    term text collate "C" not null,
    slots smallint[] not null,
    counts smallint[] not null,
    tokens smallint[] not null,
    constraint search_postings_pkey PRIMARY KEY (segment, term)
) with (toast_tuple_target=8160);
alter table search_postings alter counts set storage external;
alter table search_postings alter slots set storage external;
alter table search_postings alter tokens set storage external;

create table text_settings (
    corpus text not null,
    settings jsonb not null,
    constraint text_settings_pkey PRIMARY KEY (corpus)
);

create table throttles (
    name text not null,
    paused_until timestamp with time zone,
    pause_reason text,
    next_start timestamp with time zone,
    throttled_cap integer,
    throttled_at timestamp with time zone,
    delayed_at timestamp with time zone,
    constraint throttles_pkey PRIMARY KEY (name)
) with (fillfactor=70);

create table timetables (
    corpus text not null,
    cadence jsonb not null,
    description text not null,
    seeds json not null,
    config json not null,
    restarts boolean not null,
    handover jsonb not null,
    tick uuid not null default gen_random_uuid(),
    next_tick_at timestamp with time zone not null,
    triggered_at timestamp with time zone,
    scheduled_at timestamp with time zone not null default now(),
    last_run_id uuid,
    problem text,
    problem_at timestamp with time zone,
    constraint timetables_pkey PRIMARY KEY (corpus)
);

create table tokenizers (
    sha256 bytea not null,
    zstd bytea not null,
    constraint tokenizers_pkey PRIMARY KEY (sha256)
);

create table workers (
    token bigint not null generated always as identity,
    name text not null,
    fetch_kinds text[] not null,
    shards text[],
    only_run integer,
    concurrency integer not null,
    joined_at timestamp with time zone not null default now(),
    expires_at timestamp with time zone not null,
    constraint workers_pkey PRIMARY KEY (token)
);

create table api_calls (
    run integer not null,
    kind text not null,
    formats jsonb not null,
    subscription jsonb,
    idempotency_key uuid,
    is_complete boolean not null default false,
    expires_at timestamp with time zone not null,
    constraint api_calls_idempotency_key_key UNIQUE (idempotency_key),
    constraint api_calls_kind_check CHECK (kind = ANY (ARRAY['scrape'::text, 'map'::text, 'crawl'::text, 'batch'::text])),
    constraint api_calls_pkey PRIMARY KEY (run),
    constraint api_calls_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);

create table breakers (
    run integer not null,
    throttle text not null,
    reason text,
    constraint breakers_pkey PRIMARY KEY (run, throttle),
    constraint breakers_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);

create table chunkings (
    conversion uuid not null,
    recipe uuid not null,
    chunks text not null,
    constraint chunkings_conversion_fkey FOREIGN KEY (conversion) REFERENCES conversions(key) ON DELETE CASCADE,
    constraint chunkings_pkey PRIMARY KEY (conversion, recipe)
);

create table clocks (
    run integer not null,
    is_inherited boolean not null,
    subject text not null,
    name text not null,
    host text,
    evidence text not null,
    since timestamp with time zone not null,
    suspect_since timestamp with time zone,
    until timestamp with time zone,
    is_believed boolean not null,
    documents bigint not null,
    id bigint not null generated always as identity,
    constraint clocks_pkey PRIMARY KEY (id),
    constraint clocks_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE,
    constraint clocks_subject_check CHECK (subject = ANY (ARRAY['line'::text, 'source'::text, 'page'::text, 'kept'::text, 'denied'::text, 'hold'::text]))
);
CREATE INDEX clocks_by_run ON clocks USING btree (run, is_inherited);

create table itineraries (
    corpus text not null,
    run integer not null,
    sha256 bytea not null,
    bytes bigint not null,
    zstd bytea not null,
    constraint itineraries_pkey PRIMARY KEY (corpus),
    constraint itineraries_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);
alter table itineraries alter zstd set storage external;

create table past_limits (
    run integer not null,
    until timestamp with time zone not null default clock_timestamp(),
    limits jsonb not null,
    constraint past_limits_pkey PRIMARY KEY (run, until),
    constraint past_limits_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);

create table pins (
    corpus text not null,
    name text not null,
    run integer not null,
    constraint pins_pkey PRIMARY KEY (corpus, name),
    constraint pins_run_fkey FOREIGN KEY (run) REFERENCES runs(no)
);

create table recognitions (
    picture bytea not null,
    language text not null,
    body bytea not null,
    recognition text not null,
    constraint recognitions_body_fkey FOREIGN KEY (body) REFERENCES bodies(sha256) ON DELETE CASCADE,
    constraint recognitions_pkey PRIMARY KEY (picture, language, body)
);
CREATE INDEX recognitions_by_body ON recognitions USING btree (body);

create table requested_keys (
    run integer not null,
    key uuid not null,
    constraint requested_keys_pkey PRIMARY KEY (run, key),
    constraint requested_keys_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);

create table run_events (
    id bigint not null generated always as identity,
    run integer not null,
    at timestamp with time zone not null default clock_timestamp(),
    kind text not null,
    throttle text,
    message text not null,
    wait_ms bigint,
    worker text,
    failure text,
    constraint run_events_pkey PRIMARY KEY (id),
    constraint run_events_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);
CREATE INDEX run_events_by_run ON run_events USING btree (run, id);

create table run_failures (
    run integer not null,
    key uuid not null,
    url text not null,
    status smallint,
    reason text not null,
    is_stale boolean not null,
    constraint run_failures_pkey PRIMARY KEY (run, key),
    constraint run_failures_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);

create table search_segments (
    id bigint not null generated always as identity,
    corpus text not null,
    labels jsonb not null,
    stemmer text not null,
    chunks integer not null,
    tokens bigint not null,
    constraint search_segments_corpus_fkey FOREIGN KEY (corpus) REFERENCES search_indexes(corpus),
    constraint search_segments_pkey PRIMARY KEY (id)
);
CREATE INDEX search_segments_by_corpus ON search_segments USING btree (corpus);

create table seeds (
    run integer not null,
    position integer not null,
    name text not null,
    host text,
    seed json not null,
    outcome jsonb,
    is_kept boolean not null default false,
    constraint seeds_pkey PRIMARY KEY (run, "position"),
    constraint seeds_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);
CREATE INDEX seeds_by_name ON seeds USING btree ((run::bigint), "left"(name, 600));

create table tallies (
    run integer not null,
    backlog bigint not null default 0,
    reused bigint not null default 0,
    documents bigint not null default 0,
    constraint tallies_pkey PRIMARY KEY (run),
    constraint tallies_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);

create table tasks (
    id bigint not null generated always as identity,
    kind text not null,
    name text,
    run integer,
    payload jsonb not null,
    due_at timestamp with time zone not null default now(),
    holder bigint,
    attempts integer not null default 0,
    losses integer not null default 0,
    constraint tasks_kind_name_key UNIQUE (kind, name),
    constraint tasks_pkey PRIMARY KEY (id),
    constraint tasks_run_fkey FOREIGN KEY (run) REFERENCES runs(no) ON DELETE CASCADE
);
CREATE INDEX tasks_due ON tasks USING btree (kind, due_at, id);

-- Not every server is built with lz4, or with ICU.
do $$
begin
    alter table chunkings alter chunks set compression lz4;
    alter table conversions alter markdown set compression lz4;
    alter table published_chunks alter text set compression lz4;
    alter table published_chunks alter embed_text set compression lz4;
exception when feature_not_supported then
    null;
end $$;
do $$
begin
    create collation any_script (provider = icu, locale = 'und');
exception when feature_not_supported then
    create collation any_script (locale = 'C.UTF-8');
end $$;

insert into migrations (version) select generate_series(1, 18);

/* Defined in sql/:

view attempts (
    url text,
    host text,
    attempt smallint,
    started_at timestamp with time zone,
    elapsed_ms real,
    status smallint,
    reason text,
    corpus text,
    run_id uuid
);

view change_history (
    url text collate "C",
    change text,
    text_changed boolean,
    corpus text,
    run_id uuid,
    published_at timestamp with time zone,
    cause text
);

view changes (
    url text collate "C",
    change text,
    text_changed boolean,
    corpus text,
    run_id uuid,
    cause text
);

view chunks (
    id text,
    url text collate "C",
    position integer,
    text text,
    tokens integer,
    headings text[],
    link text,
    corpus text,
    run_id uuid,
    labels jsonb,
    title text,
    embed_text text,
    embed_sha256 text
);

view consumers (
    corpus text,
    consumer text,
    run_id uuid,
    acknowledged_at timestamp with time zone,
    pending_documents bigint,
    pending_chunks bigint,
    lag_s double precision
);

view document_texts (
    url text collate "C",
    title text,
    markdown text,
    text_sha256 text,
    metadata jsonb,
    seed text,
    corpus text,
    run_id uuid,
    labels jsonb
);

view documents (
    url text collate "C",
    sha256 text,
    bytes bigint,
    content_type text,
    source text,
    corpus text,
    run_id uuid,
    aliases text[],
    labels jsonb
);

view events (
    at timestamp with time zone,
    kind text,
    host text,
    message text,
    corpus text,
    run_id uuid
);

view failures (
    url text,
    status smallint,
    reason text,
    stale boolean,
    corpus text,
    run_id uuid
);

view host_activity (
    host text,
    cap integer,
    in_flight bigint,
    queued bigint,
    paused_until timestamp with time zone,
    pause_reason text,
    rate double precision
);

view left_out (
    url text,
    cause text,
    detail text,
    corpus text,
    run_id uuid,
    seed text
);

view live_leases (
    host text,
    slot integer,
    token bigint,
    run integer,
    lane text,
    worker text,
    expires_at timestamp with time zone
);

view progress (
    run_id uuid,
    corpus text,
    state text,
    queued bigint,
    running bigint,
    done bigint,
    failed bigint,
    documents bigint,
    requests bigint,
    reason text,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    stale bigint,
    suspect bigint
);

view schedules (
    corpus text,
    schedule text,
    next_run_at timestamp with time zone,
    last_run_id uuid,
    last_run_state text,
    published_at timestamp with time zone,
    problem text
);

view stale (
    subject text,
    name text,
    host text,
    suspect boolean,
    evidence text,
    since timestamp with time zone,
    until timestamp with time zone,
    documents bigint,
    corpus text,
    run_id uuid
);

function acknowledge(p_corpus text, p_consumer text, p_run_id uuid) returns void;
function activity(p_hosts integer) returns json;
function add_jobs(r runs, p_requests jsonb) returns uuid[];
function add_run(p_id uuid, p_corpus text, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_is_partial boolean) returns runs;
function add_segment(p_corpus text, p_labels jsonb, p_stemmer text, p_documents uuid[], p_ids text[], p_stamps uuid[]) returns void;
function add_task(p_kind text, p_name text, p_run integer, p_payload jsonb, p_due_at timestamp with time zone DEFAULT now()) returns void;
function admit(p_token bigint, p_run integer, p_requests jsonb, p_documents json, p_failures jsonb, p_seeds jsonb, p_hashes bytea[], p_starts integer[], p_bytes bytea) returns uuid[];
function amend_task(p_token bigint, p_id bigint, p_notes jsonb) returns void;
function announce_call(p_run integer, p_event text, p_error text DEFAULT NULL::text) returns void;
function answers_after(p_run integer, p_ordinal bigint, p_limit integer) returns TABLE(own_key uuid, own_url text, own_status smallint, own_error text, own_failure text, own_reply text, own_links bytea, base_key uuid, base_url text, base_status smallint, base_error text, base_failure text, base_reply text, base_links bytea, ordinal bigint, key uuid, url text, attempt smallint, is_final boolean, is_refusal boolean, error text);
function apply_erasures() returns void;
function apply_judgement(p_run integer, p_believes_removals boolean, p_documents bigint, p_revised json, p_kept uuid[], p_removals json, p_omissions json, p_clocks json, p_stand_ins json, p_unread uuid[]) returns void;
function arm_schedule(p_corpus text) returns void;
function begin_planning(p_token bigint, p_run integer) returns bigint;
function begin_round(p_token bigint, p_run integer) returns void;
function begin_tick(p_corpus text, p_tick uuid) returns json;
function call_status(p_id uuid) returns json;
function cancel_run(p_run integer) returns void;
function cap_at(r runs, p_host text, p_at timestamp with time zone) returns integer;
function cap_in(p_limits jsonb, p_host text) returns integer;
function change_counts(p_run integer, p_base integer) returns json;
function changed_keys(p_corpus text, p_one integer, p_other integer) returns SETOF uuid;
function changes_after(p_run integer, p_base integer, p_after text, p_limit integer, p_only_uncompared boolean) returns TABLE(url text, change text, text_changed boolean, cause text);
function changes_between(r runs, base runs) returns TABLE(key uuid, url text, change text, text_changed boolean, cause text, evidence text);
function charge(p_token bigint, p_run integer, p_host text, p_requests bigint, p_delay_ms bigint) returns boolean;
function claim(p_token bigint, p_slots jsonb, p_free integer, p_takes_poison boolean) returns json;
function claim_tasks(p_token bigint, p_kind text, p_count integer) returns json;
function complete_call(p_run integer) returns void;
function corpus_activity() returns json;
function current_release() returns integer[];
function delete_retired_chunkings(p_pruned runs[]) returns void;
function delete_unused(p_bodies bytea[], p_conversions uuid[], p_least_sample integer) returns void;
function distrust_pages(p_run integer, p_url text) returns void;
function document_at(p_corpus text, p_run integer, p_key uuid) returns SETOF document_versions;
function document_digests(p_run integer) returns bytea;
function document_with_alias(p_run integer, p_alias text) returns text;
function documents_after(p_run integer, p_after text, p_limit integer, p_with_left_out boolean) returns TABLE(url text, sha256 bytea, bytes bigint, content_type text, source text, metadata json, aliases text[], labels jsonb, seed integer, is_left_out boolean, conversion uuid, is_own boolean);
function documents_at(p_run integer, p_urls text[]) returns TABLE(url text, sha256 bytea, bytes bigint, content_type text, source text, metadata json, aliases text[], labels jsonb, seed integer, is_left_out boolean, conversion uuid, is_own boolean);
function documents_of(p_run integer) returns SETOF document_versions;
function documents_without_body(p_run integer) returns text[];
function drop_corpus(p_corpus text) returns void;
function drop_search_index(p_corpus text) returns void;
function end_run(p_run integer, p_state text, p_reason text, p_failure text DEFAULT NULL::text) returns boolean;
function enforce_guardrails(p_run integer) returns void;
function erase(p_request uuid, p_corpora text[], p_urls text[], p_bodies bytea[], p_texts text[]) returns void;
function erased_ranges() returns TABLE(first bytea, last bytea);
function erasure_scope(p_url text) returns json;
function expire_calls() returns integer;
function expire_deletes(p_corpus text) returns void;
function expire_robots(p_run integer) returns void;
function feed_head(p_corpus text, p_needs_chunks boolean) returns publications;
function feed_page(p_corpus text, p_consumer text, p_chunks boolean, p_cursor jsonb, p_limit integer) returns TABLE(change json, cursor json);
function fence(p_token bigint) returns void;
function final_answer(p_run integer, p_key uuid) returns SETOF answers;
function findings(p_run integer, p_limit integer) returns json;
function finish_task(p_token bigint, p_id bigint, p_due_ms bigint, p_has_failed boolean) returns void;
function finish_walk(p_token bigint, p_run integer, p_unfound uuid[], p_reused bigint, p_documents bigint) returns void;
function forget_erased_deletes(p_corpus text) returns void;
function forget_judgement(r runs) returns void;
function forget_walks(p_run integer) returns void;
function give_back(p_token bigint, p_slots jsonb) returns void;
function grant_slots(p_token bigint, r runs, q queues, p_count integer, INOUT takes_poison boolean, OUT batch json, OUT granted integer) returns record;
function hand_over(p_run integer, p_handover jsonb) returns void;
function host_limits(p_host text, OUT cap integer, OUT interval_ms double precision, OUT rate_interval_ms double precision, OUT delay_ms bigint) returns record;
function inherit_clocks(r runs) returns void;
function is_call_waiting(q queues) returns boolean;
function is_contested(p_token bigint) returns boolean;
function is_erased(p_kind text, p_hash bytea) returns boolean;
function is_unrelated(p_run integer, p_seeds json) returns boolean;
function keep_documents(r runs, p_keys uuid[]) returns void;
function keep_past_limits() returns trigger;
function key_of(p_url text) returns uuid;
function links_of(p_run integer, p_keys uuid[]) returns TABLE(url text, links bytea);
function list_documents(p_corpus text, p_seed text, p_labels jsonb, p_after text, p_limit integer) returns TABLE(url text, title text, seed text, labels jsonb, bytes bigint, chunks bigint, text_bytes integer, language text);
function lock_class(kind text) returns integer;
function lock_corpus(p_corpus text) returns void;
function lock_log(p_run integer) returns void;
function log_attempts(r runs, p_attempts json, p_replies text[], p_links bytea[], p_keys uuid[]) returns void;
function maintain(p_token bigint, p_run integer, p_backlog bigint, p_reused bigint, p_documents bigint) returns void;
function matching_words(p_text text, p_query text, p_language text) returns text[];
function max_stretch() returns integer;
function milliseconds(count double precision) returns interval;
function missing_documents(p_run integer, p_left_out uuid[]) returns json;
function note_changes(p_run integer, p_base integer) returns json;
function note_problem(p_corpus text, p_problem text) returns void;
function note_publication(p_run integer) returns void;
function open_call(p_id uuid, p_kind text, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_seeds json, p_formats jsonb, p_idempotency_key uuid, p_kept_ms bigint, p_max_open integer, p_subscription jsonb) returns json;
function open_partial_run(p_id uuid, p_base integer, p_keys uuid[], p_seeds json, p_rules jsonb, p_limits jsonb, p_kind text, p_message text) returns integer;
function open_run(p_id uuid, p_corpus text, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_seeds json, p_requests jsonb, p_restart boolean, p_allow_removals boolean, p_writes_files boolean, OUT outcome text, OUT run_no integer) returns record;
function own_page(p_run integer, p_key uuid) returns SETOF page_versions;
function pace(p_run integer, OUT pages_per_s double precision, OUT room bigint) returns record;
function page_at(p_corpus text, p_run integer, p_key uuid, p_other_key uuid DEFAULT NULL::uuid) returns SETOF page_versions;
function page_of(a answers) returns SETOF page_versions;
function parts_of(p_reply text) returns bytea[];
function pause_throttle(p_token bigint, p_run integer, p_throttle text, p_wait_ms bigint, p_halves_cap boolean, p_reason text, p_failure text DEFAULT NULL::text) returns void;
function pending(p_corpus text, p_consumer text) returns TABLE(op text, url text, title text, markdown text, text_sha256 text, metadata jsonb, seed text, corpus text, run_id uuid, labels jsonb);
function pending_chunks(p_corpus text, p_consumer text) returns TABLE(op text, id text, url text, "position" integer, text text, tokens integer, headings text[], link text, corpus text, run_id uuid, labels jsonb, title text, embed_text text, embed_sha256 text);
function pin(p_corpus text, p_name text) returns integer;
function planned_run(p_token bigint, p_run integer) returns runs;
function poll(p_token bigint) returns json;
function prune(p_corpus text, p_keep integer) returns integer;
function publish_chunks(r runs, p_documents uuid[]) returns void;
function publish_erasure(p_corpus text, p_documents uuid[]) returns void;
function publish_run(p_run integer, p_call_name text, p_call jsonb, p_delay_ms bigint) returns boolean;
function publish_texts(r runs) returns uuid[];
function published_run(p_corpus text) returns integer;
function purge_erased(p_run integer) returns void;
function put_documents(r runs, p_rows document_versions[]) returns void;
function put_schedule(p_corpus text, p_cadence jsonb, p_description text, p_first_tick_at timestamp with time zone, p_seeds json, p_config json, p_restarts boolean, p_handover jsonb, p_runs_now boolean) returns void;
function query_terms(p_query text, p_stemmer text) returns SETOF text;
function queue_conversions(r runs, p_documents json) returns void;
function rank_chunks(p_corpus text, p_query text, p_labels jsonb, p_limit integer) returns TABLE(place bigint, document uuid, id text, score real);
procedure record(IN p_token bigint, IN p_run integer, IN p_final uuid[], IN p_attempts json, IN p_replies text[], IN p_links bytea[], IN p_staged bytea[], IN p_hashes bytea[], IN p_starts integer[], IN p_bytes bytea, OUT is_recorded boolean);
function recorded(p_run integer, p_base integer, p_keys uuid[], p_other_keys uuid[]) returns TABLE(own_key uuid, own_url text, own_status smallint, own_error text, own_failure text, own_reply text, own_links bytea, base_key uuid, base_url text, base_status smallint, base_error text, base_failure text, base_reply text, base_links bytea, place bigint, is_answered boolean, lastmod text, current_at_us bigint);
function remove_documents(r runs, p_keys uuid[]) returns void;
function remove_from_segment(p_segment bigint, p_slots smallint[]) returns void;
function reopen_run(p_run integer, p_limits jsonb) returns void;
function report_damage(p_token bigint, p_run integer, p_body bytea, p_url text, p_reason text) returns void;
function retire(p_token bigint, p_died boolean) returns void;
function retry_run(p_id uuid, p_run integer, p_rules jsonb, p_limits jsonb) returns integer;
function rivals_of(q queues) returns integer;
function saturated_recheck() returns interval;
function search(corpus text, query text, labels jsonb DEFAULT '{}'::jsonb, max_hits integer DEFAULT 10) returns TABLE(id text, url text, "position" integer, text text, tokens integer, headings text[], link text, corpus text, run_id uuid, labels jsonb, title text, embed_text text, embed_sha256 text, score real);
function searchable_chunks(p_corpus text, p_document uuid) returns TABLE(id text, "position" integer, labels jsonb, language text, stamp uuid);
function seed_position(p_run integer, p_name text) returns TABLE(place integer);
function set_cap(p_host text, p_cap integer) returns json;
function set_probing(p_token bigint, p_run integer, p_host text, p_is_probing boolean) returns void;
function settle_pages(r runs, p_stand_ins json, p_unread uuid[], p_kept uuid[]) returns void;
function settle_texts(p_run integer, p_keys uuid[], p_conversions uuid[]) returns TABLE(document uuid, text_key uuid);
function share_robots(r runs, p_requests jsonb) returns void;
function stage_bodies(p_token bigint, p_hashes bytea[], p_starts integer[], p_bytes bytea) returns void;
function staleness(p_run integer, p_limit integer) returns json;
function standing_of(p_run integer, p_url text) returns json;
function stemmer_of(p_language text) returns text;
function stop_run(p_token bigint, p_run integer, p_reason text) returns boolean;
function storable_json(p_value json) returns jsonb;
function store_bodies(p_hashes bytea[], p_starts integer[], p_bytes bytea) returns void;
function store_documents(r runs, p_documents json, p_is_judged boolean) returns void;
function store_omissions(r runs, p_omissions json) returns void;
function stranded_fetch_kinds(p_run integer) returns text[];
function stretch_for(p_run integer) returns integer;
function take_jobs(p_token bigint, r runs, p_queue bigint, p_count integer, p_probe_only boolean, INOUT cursor bigint, INOUT takes_poison boolean, OUT taken json[], OUT is_starved boolean) returns record;
function take_tick(p_token bigint, p_corpus text, p_tick uuid, p_next_tick_at timestamp with time zone, p_id uuid, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_seeds json, p_requests jsonb) returns text;
function task_backlog(p_only_run integer) returns json;
function terms_of(p_word text, p_stemmer regdictionary, p_is_query boolean) returns TABLE(term text, piece text);
function text_hashes(p_reply text) returns text[];
function throttles_of(q queues) returns text[];
function tick_must_wait(p_corpus text) returns boolean;
function top_up(p_token bigint, p_queue bigint, p_cursor bigint, p_count integer, INOUT takes_poison boolean, OUT batch json) returns record;
function traffic(p_run integer, p_hosts integer, p_steps integer, p_requests integer) returns json;
function trigger_schedule(p_corpus text) returns boolean;
function trip_breaker(p_token bigint, p_run integer, p_throttle text, p_reason text) returns void;
function trust_begins(p_limits jsonb) returns timestamp with time zone;
function turn_timeout() returns interval;
function undo_erasure(p_url text) returns boolean;
function undo_runs_after(p_corpus text, p_run integer) returns void;
function unnamed_bodies(p_hashes bytea[]) returns bytea[];
function unpause(p_throttle text) returns boolean;
function unschedule(p_corpus text) returns boolean;
function update_search_index(p_corpus text, p_documents uuid[]) returns void;
function wake(p_queues bigint[]) returns void;
function walk_again(p_run integer) returns void;
function words_of(p_text text) returns text[];
*/
