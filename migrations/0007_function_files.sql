-- From here on, functions and views are files in crates/store/sql, and a migration changes only tables and indexes.

-- Each set of those files that has been applied. The last is in force.
create table function_sets (
    id int generated always as identity primary key,
    hash text not null,
    -- The major, minor and patch version of the binary that applied it.
    release int[] not null,
    applied_at timestamptz not null default now()
);

-- Their bodies are bound to columns, which would keep later migrations from changing those tables.
drop function cap_at, gates_of, published_run, trusted_since;

alter table gates rename to throttles;
alter index gates_pkey rename to throttles_pkey;
alter table closures rename to breakers;
alter table breakers rename gate to throttle;
alter index closures_pkey rename to breakers_pkey;
alter table breakers rename constraint closures_run_fkey to breakers_run_fkey;
alter table run_events rename gate to throttle;
alter table queues rename manner to fetch_kind;
alter index queues_host_run_manner_lane_shard_key rename to queues_identity;
alter table workers rename manners to fetch_kinds;
-- Always null. Only version 0.1 names it, which is how `refuse_old_join` knows such a worker.
alter table workers add manners text[];

-- What kind of failure ended a failed run. `reason` is for people, and nothing is decided by it.
alter table runs add failure text check (failure in ('verification', 'every-seed-failed', 'damaged-data'));
update runs set failure = case when reason like 'verification%' then 'verification' else 'every-seed-failed' end
where state = 'failed';
