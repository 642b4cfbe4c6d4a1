-- For each erased body, the range of the hashes that begin as its own does.
create or replace function erased_ranges() returns table (first bytea, last bytea) language sql stable rows 10
set search_path = pgtrawl as $$
    select decode(hash, 'hex'), decode(hash || repeat('ff', 16), 'hex') from erasures where kind = 'bytes'
$$;
