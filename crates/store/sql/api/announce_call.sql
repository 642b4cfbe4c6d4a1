-- Queues the POST that tells a caller of an event, if its webhook is for that one.
create or replace function announce_call(p_run int, p_event text, p_error text default null) returns void
language plpgsql set search_path = pgtrawl as $$
begin
    perform add_task('webhook', format('%s %s', r.id, p_event), null, jsonb_build_object(
        'corpus', r.corpus, 'webhook', c.subscription -> 'webhook',
        'body', json_build_object(
            'success', p_event <> 'failed', 'type', replace(c.kind, 'batch', 'batch_scrape') || '.' || p_event,
            'id', r.id, 'data', '[]'::json, 'metadata', (c.subscription ->> 'metadata')::json, 'error', p_error)::text))
    from api_calls c join runs r on r.no = c.run
    where c.run = p_run and c.subscription -> 'events' ? p_event;
end $$;
