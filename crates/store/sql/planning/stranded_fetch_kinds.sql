-- The fetch kinds that a run waits for, when it waits for nothing else and no live worker has them.
create or replace function stranded_fetch_kinds(p_run int) returns text[] language plpgsql stable
set search_path = pgtrawl as $$
begin
    if not exists (select from queues where run = p_run and fetch_kind <> 'anonymous') then
        return '{}';
    end if;
    return (
        select case when bool_or(is_served) then '{}' else coalesce(array_agg(fetch_kind), '{}') end
        from (select fetch_kind, fetch_kind = 'anonymous' or exists (
                         select from workers where fetch_kind = any (fetch_kinds) and p_run = coalesce(only_run, p_run)
                                               and expires_at > now()) as is_served
              from queues q where run = p_run and exists (select from jobs where queue = q.id) group by fetch_kind) waiting);
end $$;
