-- Copies documents of the previous run into this one, with their seeds and with the answers that led to them.
create or replace function keep_documents(r runs, p_keys uuid[]) returns void language plpgsql as $$
begin
    insert into seeds (run, position, name, host, seed, outcome, is_kept)
    select r.no, (select max(position) from seeds where run = r.no) + row_number() over (order by position),
           name, host, seed, null, true
    from seeds earlier
    where run = r.previous and not exists (select from seeds where run = r.no and name = earlier.name)
      and position in (select rank::bit(32)::int from run_documents join unnest(p_keys) key using (key) where run = r.previous);

    insert into run_documents
    select kept.*
    from run_documents d join unnest(p_keys) key using (key)
    join seeds earlier on earlier.run = r.previous and earlier.position = d.rank::bit(32)::int
    join seeds s on s.run = r.no and s.name = earlier.name,
    jsonb_populate_record(d, jsonb_build_object('run', r.no, 'rank', d.rank >> 32 << 32 | s.position, 'is_kept', true)) kept
    where d.run = r.previous;

    -- Tomorrow's outage may be of another kind, and must still find the last good answers to compare with and fall back on.
    with kept as (select url collate "default", rank from run_documents where run = r.no and is_kept),
    hosts as (select host from seeds where run = r.no and position in (select rank::bit(32)::int from kept)
              union select host from answers where run = r.previous and ordinal > 0 and url in (select url from kept))
    insert into answers (run, key, is_final, attempt, requests, is_refusal, started_at, elapsed_ms, host, url, trouble,
                         failure, downloaded_at, checked_at, lastmod, reply, links, earlier)
    select distinct on (fallback_key(p.key))
           r.no, fallback_key(p.key), true, 0, 0, false, now(), 0, p.host, p.url, 'its source is suspect', 'suspect',
           p.downloaded_at, p.checked_at, p.lastmod, p.reply, p.links, '"same"'
    from answers p
    where p.run = r.previous and p.is_final and p.reply is not null and p.url not like '%/robots.txt'
      and p.host in (select host from hosts)
      and (p.url in (select url from kept) or not exists (select from last_good(r.no, p.key, null)))
    order by fallback_key(p.key), p.key desc
    on conflict do nothing;
end $$;
