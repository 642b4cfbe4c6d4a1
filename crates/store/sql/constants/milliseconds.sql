create or replace function milliseconds(count double precision) returns interval language sql immutable
return count * interval '1 millisecond';
