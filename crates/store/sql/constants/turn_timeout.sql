-- How long a free slot is kept for the worker or run whose turn it is. That covers two of a waiting worker's claims,
-- and is all that a frozen one can waste.
create or replace function turn_timeout() returns interval language sql immutable
return interval '100 milliseconds';
