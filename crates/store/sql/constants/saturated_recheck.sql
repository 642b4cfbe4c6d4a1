-- How soon a queue whose host has no free slot is looked at again. Giving a slot back wakes it sooner, so this only
-- bounds the delay when that wake-up skipped a locked row.
create or replace function saturated_recheck() returns interval language sql immutable
return interval '250 milliseconds';
