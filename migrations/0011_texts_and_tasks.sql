-- Work that is no request, the text that it makes, and what the feed remembers.

create table tasks (
    id bigint generated always as identity primary key,
    kind text not null,
    -- A kind has at most one task with each name.
    name text,
    -- The run that it serves, if any.
    run int references runs on delete cascade,
    payload jsonb not null,
    due_at timestamptz not null default now(),
    holder bigint,
    -- How often it has been put off, and how many workers died holding it.
    attempts int not null default 0,
    losses int not null default 0,
    unique (kind, name)
);
create index tasks_due on tasks (kind, due_at, id);

-- What a corpus's runs derive from their documents. Without a row, nothing.
create table text_settings (
    corpus text primary key,
    settings jsonb not null
);

create table tokenizers (
    sha256 bytea primary key,
    zstd bytea not null
);

-- It held only compressed texts of converters that have since changed.
drop table texts;

-- A row never changes. The key is a hash of the body, URL, type, selectors and converter.
create table conversions (
    key uuid primary key,
    body bytea not null,
    state text not null check (state in ('converted', 'unconvertible', 'failed', 'interrupted')),
    -- Why there is no text.
    reason text,
    title text not null,
    text_sha256 bytea not null,
    metadata jsonb not null,
    outline text not null,
    markdown text not null
);
create index conversions_by_body on conversions (body);

-- The chunks of a conversion. The recipe is a hash of the bound, the tokenizer and the chunker's version.
create table chunkings (
    conversion uuid not null references conversions on delete cascade,
    recipe uuid not null,
    chunks text not null,
    primary key (conversion, recipe)
);

-- The text that each document has in a run.
create table run_texts (
    run int not null,
    key uuid not null,
    conversion uuid not null,
    -- Tonight's converter failed, and this is an earlier run's text.
    is_stale boolean not null,
    primary key (run, key)
);
create index run_texts_by_conversion on run_texts (conversion);

-- Both are set once run_texts is complete, the recipe only if the run has chunks.
alter table runs add text_settings jsonb, add chunk_recipe uuid;

-- Outlives pruning, so that a consumer's position can name any run.
create table publications (
    run int primary key,
    id uuid not null unique,
    corpus text not null,
    published_at timestamptz not null,
    has_texts boolean not null default false,
    has_chunks boolean not null default false
);
create index publications_by_corpus on publications (corpus, run);
insert into publications select no, id, corpus, coalesce(ended_at, started_at) from runs where state = 'published';

-- The published texts and chunks, and those that are gone. `touched` is the run that last changed a row for the feed.
create table published_texts (
    corpus text not null,
    key uuid not null,
    touched int not null,
    -- Null once it is deleted.
    conversion uuid,
    -- Of its rows in published_chunks.
    chunk_recipe uuid,
    url text collate "C" not null,
    title text,
    text_sha256 bytea,
    metadata jsonb,
    seed text,
    labels jsonb not null,
    primary key (corpus, key)
);
-- The predicate is always true. Without it, a planner that last saw the table empty would look a key up here, and read
-- the whole corpus for each document.
create index published_texts_by_run on published_texts (corpus, touched) where touched > 0;

create table published_chunks (
    corpus text not null,
    document uuid not null,
    id text not null,
    touched int not null,
    url text collate "C" not null,
    position int,
    tokens int,
    headings text[],
    link text,
    labels jsonb not null,
    -- Null once it is deleted.
    text text,
    primary key (corpus, document, id)
);
create index published_chunks_by_run on published_chunks (corpus, touched) where touched > 0;

create table positions (
    corpus text not null,
    consumer text not null,
    -- 0 until its first acknowledgement.
    run int not null default 0,
    acknowledged_at timestamptz,
    primary key (corpus, consumer)
);

create table pins (
    corpus text not null,
    name text not null,
    run int not null references runs,
    primary key (corpus, name)
);

-- The default compression would cost more than converting does. Not every server is built with this one.
do $$
begin
    alter table conversions alter markdown set compression lz4;
    alter table chunkings alter chunks set compression lz4;
    alter table published_chunks alter text set compression lz4;
exception when feature_not_supported then
    null;
end $$;
