-- A run's last good answer. One recorded in a request's place, under its `fallback_key`, beats the request's own.
create or replace function last_good(p_run int, p_key uuid) returns setof answers language sql stable as $$
    (select * from pgtrawl.answers where run = p_run and key = pgtrawl.fallback_key(p_key) and is_final
     and reply is not null)
    union all
    (select * from pgtrawl.answers
     where run = p_run and key = encode(set_bit(uuid_send(p_key), 120, 0), 'hex')::uuid and is_final
     and reply is not null)
    limit 1
$$;
