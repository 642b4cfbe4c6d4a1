-- The way that the replay of a corpus's last judged run took, so that `why` need not walk all of it again. An unchanged night
-- only moves `run` on.
create table itineraries (
    corpus text primary key,
    run int not null references runs on delete cascade,
    sha256 bytea not null,
    bytes bigint not null,
    zstd bytea not null
);
alter table itineraries alter zstd set storage external;
