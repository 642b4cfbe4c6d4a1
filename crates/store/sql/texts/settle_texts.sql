-- Notes which conversion each of these documents has in an unpublished run. Where the converter failed, the previous
-- run's text stands in. Returns the documents for which it does, with that text's key.
create or replace function settle_texts(p_run int, p_keys uuid[], p_conversions uuid[])
returns table (document uuid, stand_in uuid) language plpgsql
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    r runs;
begin
    perform lock_log(p_run);
    select * into r from runs where no = p_run and state in ('open', 'held');
    if not found then
        return;
    end if;
    return query with settled as (
        insert into run_texts (run, key, conversion, is_stale)
        select p_run, d.key, coalesce(earlier.conversion, d.conversion), earlier.conversion is not null
        from unnest(p_keys, p_conversions) d (key, conversion)
        left join lateral (
            select t.conversion from run_texts t join conversions c on c.key = t.conversion and c.state = 'converted'
            where (select state in ('failed', 'interrupted') from conversions where key = d.conversion)
              and t.run = r.previous and t.key = d.key
            limit 1) earlier on true
        on conflict (run, key) do update set conversion = excluded.conversion, is_stale = excluded.is_stale
        returning key, conversion, is_stale
    )
    select key, conversion from settled where is_stale;
end $$;
