-- The names under which a run's circuit breaker can stop a queue.
create or replace function throttles_of(q queues) returns text[] language sql immutable as $$
    select array[q.host, q.lane, q.fetch_kind || ' requests']
$$;
