-- The first half of every advisory key. The high bytes spell "ptw", to stay clear of other applications, and the
-- migration's lock has 0 in the low one.
--
-- Each call from a client is one autocommit statement, so a frozen client never holds a lock. Locks are taken in this
-- order: the worker, the bodies, the run's log, throttles (sorted), queue rows (sorted), the run's row. Whatever a claim
-- locks after that, it only tries.
create or replace function lock_class(kind text) returns int language sql immutable
return x'70747700'::int + case kind when 'worker' then 1 when 'bodies' then 2 when 'log' then 3 when 'throttle' then 4
                                    when 'corpus' then 5 end;
