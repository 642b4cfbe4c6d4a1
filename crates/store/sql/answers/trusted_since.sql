-- A reply downloaded after this may be confirmed instead of downloaded again.
create or replace function trusted_since(r runs) returns timestamptz language sql stable as $$
    select case when (r.limits ->> 'refresh')::boolean then 'infinity'
                else now() - pgtrawl.milliseconds((r.limits ->> 'max_age_ms')::bigint) end
$$;
