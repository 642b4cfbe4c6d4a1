-- A run's seeds by the position that a document's rank holds.
create or replace function seed_labels(p_run int) returns table (place int, name text, labels jsonb) language sql stable as $$
    select position, name, coalesce((seed -> 'labels')::jsonb, '{}') from pgtrawl.seeds where run = p_run
$$;
