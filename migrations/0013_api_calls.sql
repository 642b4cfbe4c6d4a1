-- Calls of the HTTP API. Each is a run of a corpus of its own, which is never published: when it is over, it is
-- 'cancelled' or 'failed'. So no view of documents, and no feed, ever shows what a caller fetched.

alter table runs add is_call boolean not null default false;

create table api_calls (
    run int primary key references runs on delete cascade,
    kind text not null check (kind in ('scrape', 'map', 'crawl', 'batch')),
    -- What the caller wants of each page.
    formats jsonb not null,
    -- Its webhook, with the events that it is for.
    subscription jsonb,
    -- A hash of the caller's.
    idempotency_key uuid unique,
    -- Its set has been verified.
    is_complete boolean not null default false,
    expires_at timestamptz not null
);

-- Lets a call find the robots.txt that any run fetched last.
create index answers_robots on answers (key, started_at) where is_final and url like '%/robots.txt';
