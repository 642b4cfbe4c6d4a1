-- Keeps the cost of a claim from growing under an old snapshot, and that of pruning from growing with other corpora.

-- See `stretch_for`.
alter table runs add stretch int not null default 1;

-- A unique index makes each update of a queue visit every dead version of it. Neither needs to be unique: ids come from
-- a sequence, and queues are added under the run's log lock.
alter table queues drop constraint queues_pkey, drop constraint queues_identity;
create index queues_by_id on queues (id);
create index queues_by_host on queues (host, run, fetch_kind, lane, shard);
-- Without a key, a publication of all tables would refuse updates.
alter table queues replica identity full;

-- The corpora whose ended runs name a body. See `list_bodies`.
create table corpus_bodies (
    sha256 bytea not null,
    corpus text not null,
    primary key (sha256, corpus)
);
alter table runs add are_bodies_listed boolean not null default false;

-- Nearly every job is claimed while its neighbours are still there. With room on its page, that touches no index.
alter table jobs set (fillfactor = 50);
