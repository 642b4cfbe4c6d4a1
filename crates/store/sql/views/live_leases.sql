-- Private: the slots of workers that are alive.
create or replace view live_leases as
select l.host, l.slot, l.token, l.run, l.lane, w.name as worker, w.expires_at
from leases l join workers w using (token) where w.expires_at > now();
