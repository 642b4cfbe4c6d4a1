-- A run stores how it differs from the one before it, where it stored a copy of every page and document.
--
-- A version holds for the runs from `since` up to, and without, `until`. A table whose name begins with "replaced" is
-- dropped once no view needs it.

drop trigger if exists old_worker_joins on workers;
alter table workers drop column manners;

alter table runs
    drop column are_bodies_listed,
    -- The release that walked it. Null for those before 0.3.
    add column release int[],
    -- It requests only `requested_keys`, and pages that the previous run does not have.
    add column is_partial boolean not null default false,
    -- For a partial run, the start of the last whole one. A grace that ends later has not ended for it.
    add column judged_as_of timestamptz,
    -- A reply that was downloaded after this may be confirmed instead of downloaded again.
    add column trusted_since timestamptz,
    -- The --keep-runs that it was pruned with.
    add column keep_runs int;
update runs set trusted_since = case when (limits ->> 'refresh')::boolean then 'infinity'
                                     else started_at - (limits ->> 'max_age_ms')::bigint * interval '1 ms' end;

create table page_versions (
    key uuid not null,
    since int not null,
    until int,
    downloaded_at timestamptz,
    -- When the host last said that the reply is current, as far as a `lastmod` depends on it.
    checked_at timestamptz,
    -- Of the error.
    status smallint,
    -- It holds the last good reply, which counted in the place of the run's own.
    is_stand_in boolean not null,
    -- Its reply names further bodies, as a commit does.
    has_parts boolean not null,
    corpus text not null,
    host text not null,
    url text not null,
    error text,
    failure text,
    lastmod text,
    body bytea,
    -- Not jsonb, since it is only ever written and read whole.
    reply text,
    links bytea
) with (toast_tuple_target = 8160);
alter table page_versions alter column links set storage external;

create table document_versions (
    key uuid not null,
    since int not null,
    until int,
    bytes bigint not null,
    conversion uuid,
    -- A walk found it, and a rule keeps it out of the corpus.
    is_left_out boolean not null default false,
    -- The converter failed, so `conversion` is that of an earlier version.
    is_text_stale boolean not null default false,
    corpus text not null,
    url text collate "C" not null,
    sha256 bytea not null,
    content_type text not null,
    source text not null,
    -- The name of the seed that gave it.
    seed text not null,
    -- Not jsonb, which cannot hold a NUL.
    metadata json,
    aliases text[],
    labels jsonb not null default '{}',
    -- Why its conversion gave no text.
    text_error text
);

-- What a rule left out, whether it was requested or not.
create table omissions (
    key uuid not null,
    since int not null,
    until int,
    corpus text not null,
    url text not null,
    cause text not null,
    detail text not null,
    seed text,
    primary key (key, since)
);

create table requested_keys (
    run int not null references runs on delete cascade,
    key uuid not null,
    primary key (run, key)
);

-- Calls of the API that had ended shared a corpus. Each gets its own back, since a corpus has one line of versions.
update runs set corpus = format('API %s %s', kind, id) from api_calls where run = no;

-- Each corpus's line of runs: those that were published, and the latest in whatever state.
create temporary table line on commit drop as
select no, corpus, state, believes_removals is not null or state in ('published', 'held') as is_judged,
       row_number() over by_age as place, lead(no) over by_age as next,
       no >= coalesce(max(no) filter (where state = 'published') over (partition by corpus), 0) as is_recent
from runs r
where state = 'published' or no = (select max(no) from runs where corpus = r.corpus)
window by_age as (partition by corpus order by no);
analyze line;

-- Equal rows of runs that follow each other become one version.
insert into document_versions (key, since, until, bytes, conversion, is_text_stale, corpus, url, sha256, content_type,
                               source, seed, metadata, aliases, labels, text_error)
select key, min(no), (array_agg(next order by no desc))[1], bytes, conversion, is_text_stale, corpus, url, sha256,
       content_type, source, seed, metadata::json, aliases, labels,
       (select coalesce(reason, case when markdown = '' then 'nothing in it is text' end)
        from conversions c where c.key = copies.conversion)
from (select *, place - row_number() over (
                 partition by key, corpus, sha256, content_type, source, seed, metadata, aliases, labels, conversion,
                              is_text_stale
                 order by no) as stretch
      from (select l.no, l.next, l.place, l.corpus, d.key, d.url, d.bytes, d.sha256, d.content_type, d.source,
                   s.name as seed, d.metadata::text as metadata, d.aliases,
                   coalesce((s.seed -> 'labels')::jsonb, '{}') as labels, t.conversion,
                   coalesce(t.is_stale, false) as is_text_stale
            from line l
            join run_documents d on d.run = l.no
            join seeds s on s.run = d.run and s.position = d.rank::bit(32)::int
            left join run_texts t on t.run = d.run and t.key = d.key) copied) copies
group by key, corpus, sha256, content_type, source, seed, metadata, aliases, labels, conversion, is_text_stale, url, bytes,
         stretch;

-- Only the published run's answers, and those of a later one, are ever read again. A key with its bit 120 set was that
-- of a stand-in.
insert into page_versions (key, since, until, downloaded_at, checked_at, status, is_stand_in, has_parts, corpus, host, url,
                           error, failure, lastmod, body, reply, links)
select encode(set_bit(uuid_send(a.key), 120, 0), 'hex')::uuid, l.no,
       case when get_bit(uuid_send(a.key), 120) = 0 and l.is_judged and exists (
                     select from answers
                     where run = a.run and key = encode(set_bit(uuid_send(a.key), 120, 1), 'hex')::uuid and is_final)
            then l.no else later.no end,
       a.downloaded_at, coalesce(a.checked_at, a.downloaded_at), case when a.trouble is not null then a.status end,
       get_bit(uuid_send(a.key), 120) = 1, coalesce(a.reply ? 'parts', false), l.corpus, a.host, a.url, a.trouble, a.failure,
       a.lastmod, decode(a.reply #>> '{body,sha256}', 'hex'), a.reply::text, a.links
from line l
join answers a on a.run = l.no and a.is_final
left join line later on later.no = l.next and later.is_judged
where l.is_recent and (l.is_judged or get_bit(uuid_send(a.key), 120) = 0);

insert into omissions (key, since, until, corpus, url, cause, detail)
select o.key, l.no, later.no, l.corpus, o.url, case o.cause when 'index' then 'excluded' else o.cause end,
       case o.cause when 'index' then 'it is a wiki''s own list of pages'
                    when 'duplicate' then 'it is a copy of ' || o.detail else o.detail end
from line l
join run_left_out o on o.run = l.no
left join line later on later.no = l.next and later.is_judged
where l.is_recent;

update runs set is_partial = true, judged_as_of = (select started_at from runs base where base.no = runs.previous)
where rules ? 'refreshed' and state in ('open', 'stopped');
insert into requested_keys
select r.no, p.key from runs r join page_versions p on p.since = r.previous and r.rules -> 'refreshed' ? p.url
where r.is_partial
on conflict do nothing;

alter table page_versions add primary key (key, since, is_stand_in);
-- `corpus is not null` always holds. It closes these indexes to a lookup by `key` and `since`, for which the planner would
-- take them while a table has no statistics, and then read the whole run each time.
create index page_versions_by_run on page_versions (corpus, since) where corpus is not null;
create index page_versions_ended on page_versions (corpus, until) where until is not null;
create index page_versions_by_body on page_versions (body) where body is not null;
create index page_versions_with_parts on page_versions (has_parts) where has_parts;

alter table document_versions add primary key (key, since);
create index document_versions_by_run on document_versions (corpus, since) where corpus is not null;
create index document_versions_ended on document_versions (corpus, until) where until is not null;
-- A whole URL can outgrow an index entry.
create index document_versions_by_url on document_versions (corpus, left(url, 600));
create index document_versions_by_body on document_versions (sha256);
create index document_versions_by_conversion on document_versions (conversion) where conversion is not null;

create index omissions_by_run on omissions (corpus, since) where corpus is not null;

-- What a run's planner has counted, since that is in no table of the run's own any more.
alter table backlogs rename to tallies;
alter index backlogs_pkey rename to tallies_pkey;
alter table tallies rename constraint backlogs_run_fkey to tallies_run_fkey;
alter table tallies rename column entries to backlog;
alter table tallies
    alter column backlog set default 0,
    -- Requests that were answered from the previous run's pages.
    add column reused bigint not null default 0,
    add column documents bigint not null default 0;
insert into tallies (run, documents) select no, (select count(*) from run_documents where run = no) from runs
on conflict (run) do update set documents = excluded.documents;

-- The log keeps what was requested and how that went. What came back is in `page_versions`.
drop index answers_log, answers_robots, answers_final;
alter table answers rename column trouble to error;
alter table answers
    drop column downloaded_at, drop column checked_at, drop column lastmod, drop column reply, drop column links,
    drop column earlier,
    add column is_robots_txt boolean not null default false,
    -- Where the previous run has the page, if not under `key`.
    add column other_key uuid,
    add primary key (run, ordinal),
    reset (toast_tuple_target);
update answers set is_robots_txt = true where url like '%/robots.txt';
-- The casts keep the planner from taking the primary key for these, as it would while a new run has no statistics.
create unique index answers_final on answers ((run::bigint), key) where is_final;
create index seeds_by_name on seeds ((run::bigint), left(name, 600));
create index answers_robots on answers (key, started_at) where is_final and is_robots_txt;

-- Unfinished runs are walked again, which makes their jobs anew.
delete from jobs;
alter table jobs drop column other_keys, add column other_key uuid;

-- A first run's changes are its documents.
delete from run_changes where base = 0;
drop index run_changes_by_url;
alter table run_changes add primary key (run, base, key);
create index run_changes_by_url on run_changes ((run::bigint), base, left(url, 600));

drop index queues_by_id;
alter table queues add primary key (id), replica identity default;
alter table clocks
    add column id bigint generated always as identity primary key,
    drop constraint clocks_subject_check,
    add check (subject in ('line', 'source', 'page', 'kept', 'denied', 'hold'));

-- Pruning another corpus could leave a document without its chunks. Without a recipe, the next night cuts them again.
update published_texts t set chunk_recipe = null
where chunk_recipe is not null and not exists (
    select from published_chunks where corpus = t.corpus and document = t.key and text is not null);

drop table run_left_out, run_texts, corpus_bodies;
alter table run_documents rename to "replaced run_documents";
analyze page_versions, document_versions, answers;
