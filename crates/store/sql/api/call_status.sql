-- Where a crawl or a batch stands. Null if there is none with this id, or it has expired.
create or replace function call_status(p_id uuid) returns json language sql stable set search_path = pgtrawl as $$
    select json_build_object(
        'run', r.no, 'formats', c.formats, 'expires_at', c.expires_at, 'kind', c.kind, 'reason', r.reason,
        'state', case when c.is_complete then 'completed' when r.state in ('failed', 'cancelled') then r.state
                      else 'scraping' end,
        'documents', (select count(*) from documents_of(r.no) where not is_left_out),
        'pending', (select count(*) from jobs where run = r.no)
                   + coalesce((select backlog from tallies where run = r.no and r.state = 'open' and not r.is_walked), 0),
        'failed', (select count(*) from run_failures where run = r.no),
        'left_out', (select count(*) from documents_of(r.no) where is_left_out))
    from runs r join api_calls c on c.run = r.no
    where r.id = p_id and c.kind in ('crawl', 'batch') and c.expires_at > now()
$$;
