-- The keyword index. Its chunks are grouped into segments, each of one language and one set of labels.

-- A corpus that keeps one.
create table search_indexes (
    corpus text primary key
);

create table search_segments (
    id bigint generated always as identity primary key,
    corpus text not null references search_indexes,
    labels jsonb not null,
    -- The name of a text search dictionary.
    stemmer text not null,
    -- Of the chunks that it still has.
    chunks int not null,
    tokens bigint not null
);
create index search_segments_by_corpus on search_segments (corpus);

create table search_chunks (
    segment bigint not null,
    slot smallint not null,
    corpus text not null,
    document uuid not null,
    id text not null,
    -- A hash of all that it was indexed under.
    stamp uuid not null,
    tokens int not null,
    -- Separated by spaces. They lead to its postings when it goes.
    terms text not null,
    primary key (segment, slot)
) with (toast_tuple_target = 8160);
create index search_chunks_by_document on search_chunks (document, corpus);

-- The chunks of a segment that have a term, those in which it is densest first. The three arrays run in parallel.
create table search_postings (
    segment bigint not null,
    term text collate "C" not null,
    slots smallint[] not null,
    counts smallint[] not null,
    tokens smallint[] not null,
    primary key (segment, term)
) with (toast_tuple_target = 8160);
alter table search_postings alter slots set storage external, alter counts set storage external,
                            alter tokens set storage external;

-- Lowers the letters of every script, which the database's own locale may not. Not every server is built with ICU.
do $$
begin
    create collation any_script (provider = icu, locale = 'und');
exception when feature_not_supported then
    create collation any_script (locale = 'C.UTF-8');
end $$;
