-- Against no base, every document is added.
create or replace function change_counts(p_run int, p_base int) returns json language sql stable
set search_path = pgtrawl as $$
    select json_build_object(
        'added', coalesce((select documents from tallies where run = p_run and p_base is null),
                          count(*) filter (where change = 'added')),
        'changed', count(*) filter (where change = 'changed'),
        'removed', count(*) filter (where change = 'removed'))
    from run_changes where run = p_run and base = p_base
$$;
