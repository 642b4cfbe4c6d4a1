-- What a judged run keeps stale or holds suspect, by host and the largest first; and what it left out.
-- A file has no host, and goes with the outermost folder above it that fails too.
create or replace function staleness(p_run int, p_limit int) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    with folders as materialized (
        select name from clocks where run = p_run and not is_inherited and subject = 'page' and host is null and name like '%/'
    ), outermost as materialized (
        select name from folders f
        where not exists (select from folders above where above.name <> f.name and starts_with(f.name, above.name))
    ), groups as materialized (
        select subject,
               coalesce(case when subject = 'page' then
                   coalesce(host, (select o.name from outermost o where starts_with(c.name, o.name))) end, name) as name,
               suspect_since is not null as is_suspect, count(*) as count, sum(documents) as documents,
               min(name) as example, (array_agg(evidence order by name))[1] as evidence, min(since) as since,
               min(until) as until
        from clocks c
        where run = p_run and not is_inherited and not is_believed and subject in ('line', 'source', 'page')
          and (suspect_since is not null or until is null 
               or until > (select coalesce(judged_as_of, started_at) from runs where no = p_run))
        group by 1, 2, 3
    ), omitted as materialized (
        select url, cause, detail from omissions
        where corpus = (select corpus from runs where no = p_run) and since <= p_run and (until is null or until > p_run)
    )
    select json_build_object(
        'groups', array(select to_json(groups) from groups order by subject = 'page', documents desc, name limit p_limit),
        'group_count', (select count(*) from groups),
        'suspect_pages', (select coalesce(sum(count), 0) from groups where is_suspect and subject = 'page'),
        'suspect_sources', (select count(*) from groups where subject <> 'page'),
        'kept', (select count(*) from clocks where run = p_run and not is_inherited and subject = 'kept'),
        'omissions', array(select json_build_object('cause', cause, 'count', count(*),
                                                    'example', min(array[url, detail] collate "C"))
                           from omitted group by cause))
$$;
