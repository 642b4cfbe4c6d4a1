-- What it takes to judge a night: comparing pages with the last one, clocks, and the corpus beside the verified set.

-- The previous run's reply for the same page: "same", {"other": REPLY}, or null if it had none.
alter table answers add earlier jsonb;
-- When the host last sent or confirmed the reply. Null stands for `downloaded_at`.
alter table answers add checked_at timestamptz;
-- Further keys under which the previous run may have recorded the same page.
alter table jobs add other_keys uuid[];

-- Null until the verified set has been judged; then whether that was with --allow-removals.
alter table runs add believes_removals boolean;
-- The walks did not find it. It is the previous run's, kept while its source is suspect.
alter table run_documents add is_kept boolean not null default false;
alter table run_documents add aliases text[];
-- Its line is gone or malformed, and the row is here only for the documents that are kept.
alter table seeds add is_kept boolean not null default false;
alter table run_changes add cause text, add evidence text;

-- Pages of the verified set that are no documents.
create table run_left_out (
    run int not null references runs on delete cascade,
    key uuid not null,
    url text not null,
    cause text not null check (cause in ('duplicate', 'noindex', 'index')),
    -- The survivor's URL, or the evidence.
    detail text,
    primary key (run, key)
);

-- Since when something has been failing or suspect: as the run found it when it opened, and as it left it.
create table clocks (
    run int not null references runs on delete cascade,
    is_inherited boolean not null,
    subject text not null check (subject in ('line', 'source', 'page', 'kept')),
    name text not null,
    host text,
    evidence text not null,
    since timestamptz not null,
    suspect_since timestamptz,
    until timestamptz,
    is_believed boolean not null,
    documents bigint not null
);
create index clocks_by_run on clocks (run, is_inherited);

-- When a page was last asked for under a Crawl-delay. The wait after it is what robots.txt asks for now.
alter table throttles add delayed_at timestamptz;
update throttles set delayed_at = now(), next_start = null where next_start > now() + interval '1 minute';

-- A walk that has ended is read by the rules that it had. One that has not begins again, from its recorded answers.
update runs set rules = rules || '{"reader": 1}' where not is_walked and state in ('open', 'stopped');
delete from run_documents where run in (select no from runs where rules ? 'reader');
delete from run_failures where run in (select no from runs where rules ? 'reader');
update seeds set outcome = null where run in (select no from runs where rules ? 'reader');
