-- A run's last good answer for a page, under its key or else under the first of the others that the run has.
--
-- One recorded in a request's place, under its `fallback_key`, beats the request's own. It does so even without a reply:
-- the request's own was then no good, and the page has never been.
create or replace function last_good(p_run int, p_key uuid, p_other_keys uuid[]) returns setof answers
language sql stable as $$
    select * from (
        select a.*
        from unnest(p_key || p_other_keys) page (key),
             unnest(array[pgtrawl.fallback_key(page.key), encode(set_bit(uuid_send(page.key), 120, 0), 'hex')::uuid]) wanted,
             lateral (select * from pgtrawl.answers where run = p_run and key = wanted and is_final limit 1) a
        where p_run is not null
        limit 1) first
    where reply is not null
$$;
