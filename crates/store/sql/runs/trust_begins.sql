-- Under these limits, a reply that was downloaded after this may be confirmed instead of downloaded again.
create or replace function trust_begins(p_limits jsonb) returns timestamptz language sql stable as $$
    select case when (p_limits ->> 'refresh')::boolean then 'infinity'
                else now() - pgtrawl.milliseconds((p_limits ->> 'max_age_ms')::bigint) end
$$;
