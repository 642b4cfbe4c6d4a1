-- A run's failures by cause, its changes and its events: up to p_limit of each, and three examples of a cause.
create or replace function findings(p_run int, p_limit int) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    with changed as not materialized (
        select url, change, cause, key from run_changes
        where run = p_run and base = (select coalesce(previous, 0) from runs where no = p_run)
    )
    select json_build_object(
        'causes', array(
            select json_build_object('reason', reason, 'count', count(*), 'stale', count(*) filter (where is_stale),
                                     'examples', (array_agg(url order by url collate "C"))[:3])
            from run_failures where run = p_run group by reason order by count(*) desc, reason limit p_limit),
        'change_counts', (select json_build_object('added', count(*) filter (where change = 'added'),
                                                   'changed', count(*) filter (where change = 'changed'),
                                                   'removed', count(*) filter (where change = 'removed')) from changed),
        'changes', array(
            select json_build_object('url', c.url, 'change', c.change, 'cause', c.cause,
                                     'title', d.metadata ->> 'title',
                                     'content_type', d.content_type, 'sha256', encode(d.sha256, 'hex'), 'bytes', d.bytes)
            from (select * from changed order by change desc, url limit p_limit) c
            left join lateral (select * from run_documents
                               where run = p_run and left(url, 600) = left(c.url, 600) and key = c.key limit 1) d on true
            order by c.change desc, c.url),
        'events', array(select json_build_object('at', at, 'kind', kind, 'message', message)
                        from run_events where run = p_run order by id desc limit p_limit))
$$;
