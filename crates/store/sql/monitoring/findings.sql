-- A run's failures by cause, its changes and its events: up to p_limit of each, and three examples of a cause.
create or replace function findings(p_run int, p_limit int) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    with r as (select * from runs where no = p_run), changed as (
        (select url, change, cause from run_changes where run = p_run and base = (select previous from r)
         order by change desc, url limit p_limit)
        union all
        select url, change, cause from changes_after(p_run, null, '', p_limit, false)
        where (select previous is null and believes_removals is not null from r)
    )
    select json_build_object(
        'causes', array(
            select json_build_object('reason', reason, 'count', count(*), 'stale', count(*) filter (where is_stale),
                                     'examples', (array_agg(url order by url collate "C"))[:3])
            from run_failures where run = p_run group by reason order by count(*) desc, reason limit p_limit),
        'change_counts', (select change_counts(case when believes_removals is not null or state = 'published' then no end,
                                               previous) from r),
        'changes', array(
            select json_build_object('url', c.url, 'change', c.change, 'cause', c.cause,
                                     'title', d.metadata ->> 'title',
                                     'content_type', d.content_type, 'sha256', encode(d.sha256, 'hex'), 'bytes', d.bytes)
            from changed c
            left join lateral document_at((select corpus from r), p_run, key_of(c.url)) d on not d.is_left_out
            order by c.change desc, c.url),
        'events', array(select json_build_object('at', at, 'kind', kind, 'message', message)
                        from run_events where run = p_run order by id desc limit p_limit))
$$;
