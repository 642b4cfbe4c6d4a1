-- Where a crawl or a batch stands. Null if there is none with this id, or it has expired.
create or replace function call_status(p_id uuid) returns json language sql stable set search_path = pgtrawl as $$
    select json_build_object(
        'run', r.no, 'formats', c.formats, 'expires_at', c.expires_at, 'kind', c.kind, 'reason', r.reason,
        'state', case when c.is_complete then 'completed' when r.state in ('failed', 'cancelled') then r.state
                      else 'scraping' end,
        'documents', (select count(*) from run_documents where run = r.no),
        'pending', (select count(*) from jobs where run = r.no)
                   + coalesce((select entries from backlogs where run = r.no and r.state = 'open' and not r.is_walked), 0),
        'failed', (select count(*) from run_failures where run = r.no),
        'left_out', (select count(*) from run_left_out where run = r.no))
    from runs r join api_calls c on c.run = r.no
    where r.id = p_id and c.kind in ('crawl', 'batch') and c.expires_at > now()
$$;
