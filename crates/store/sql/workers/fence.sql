-- Refuses a stale token, and keeps a live one from being reaped until this transaction ends.
create or replace function fence(p_token bigint) returns void language plpgsql as $$
begin
    perform pg_advisory_xact_lock_shared(lock_class('worker'), hashint8(p_token));
    if not exists (select from workers where token = p_token and expires_at > clock_timestamp()) then
        raise 'the lease of worker % has expired', p_token using errcode = 'PT001';
    end if;
end $$;
