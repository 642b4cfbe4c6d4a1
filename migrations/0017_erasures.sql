-- What `erase` has removed and keeps out, by hash alone.

create table erasures (
    -- Of a URL or a body, the first 16 bytes of its SHA-256 in hex. Of a web page's text, the hash that its reading has.
    hash text not null,
    kind text not null check (kind in ('url', 'bytes', 'text')),
    -- The key of the URL that was asked for. All that went with it is undone together.
    request uuid not null,
    primary key (hash, kind, request)
);

-- An erasure has changed what a replay of the run would find.
alter table runs add column is_amended boolean not null default false;
-- It has a number of its own, so that consumers see its deletes, and no run.
alter table publications add column is_erasure boolean not null default false;
