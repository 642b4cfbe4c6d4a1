-- Works out how a run's documents differ from those of p_base, and counts the changes. Saying it twice adds nothing.
create or replace function note_changes(p_run int, p_base int) returns json language plpgsql
set search_path = pgtrawl set jit = off as $$
begin
    perform lock_log(p_run);
    -- Once the base is pruned, only what was noted earlier is true.
    if not exists (select from run_changes where run = p_run and base = p_base)
       and (p_base = 0 or exists (select from runs where no = p_base)) then
        insert into run_changes (run, base, key, url, change, text_changed)
        select p_run, p_base, key, coalesce(later.url, earlier.url),
               case when earlier.url is null then 'added' when later.url is null then 'removed' else 'changed' end,
               case when earlier.url is null or later.url is null then true end
        from (select key, url, sha256 from run_documents where run = p_run) later
        full join (select key, url, sha256 from run_documents where run = p_base) earlier using (key)
        where later.sha256 is distinct from earlier.sha256;
        -- Against an older base, a removal has the cause that the last run to make it gave.
        update run_changes c set (cause, evidence) = (
            select made.cause, made.evidence from runs r
            join run_changes made on made.run = r.no and made.base = r.previous and left(made.url, 600) = left(c.url, 600)
                                 and made.key = c.key
            where r.no > p_base and r.no <= p_run and r.state = 'published' and made.cause is not null
              and r.corpus = (select corpus from runs where no = p_run)
            order by r.no desc limit 1)
        where p_base not in (select coalesce(previous, 0) from runs where no = p_run)
          and c.run = p_run and c.base = p_base and c.change = 'removed';
    end if;
    return (select json_build_object('added', count(*) filter (where change = 'added'),
                                     'changed', count(*) filter (where change = 'changed'),
                                     'removed', count(*) filter (where change = 'removed'))
            from run_changes where run = p_run and base = p_base);
end $$;
