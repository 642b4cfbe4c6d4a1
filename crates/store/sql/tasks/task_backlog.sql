-- The kinds with a task to claim, and those with one that an open run waits for.
create or replace function task_backlog(p_only_run int) returns json language plpgsql stable
set search_path = pgtrawl as $$
begin
    return (select json_build_object(
                'due', coalesce(array_agg(distinct kind) filter (where holder is null), '{}'),
                'awaited', coalesce(array_agg(distinct kind) filter (where state = 'open'), '{}'))
            from tasks left join runs on no = run
            where due_at <= now() and (p_only_run is null or run = p_only_run));
end $$;
