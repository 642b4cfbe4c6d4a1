-- The position of the seed that gave a document.
create or replace function seed_of(p_rank bigint) returns int language sql immutable as $$
    select (p_rank & x'ffffffff'::bigint)::int
$$;
