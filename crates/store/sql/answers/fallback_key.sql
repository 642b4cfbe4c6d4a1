-- The key of the stale fallback for a request: its own, with the lowest bit of the last byte (bit 120) set.
create or replace function fallback_key(key uuid) returns uuid language sql immutable
return encode(set_bit(uuid_send(key), 120, 1), 'hex')::uuid;
