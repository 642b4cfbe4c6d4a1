-- The previous run's documents that this run's walks did not find, or that are among p_left_out; each with its seed.
create or replace function missing_documents(p_run int, p_left_out uuid[]) returns json language sql stable
set search_path = pgtrawl set jit = off set enable_nestloop = off as $$
    select coalesce(json_agg(json_build_object('url', d.url, 'seed', d.rank::bit(32)::int,
                                               'repo_path', d.metadata ->> 'repo_path')), '[]')
    from run_documents d
    where d.run = (select previous from runs where no = p_run)
      and not exists (select from (select key from run_documents where run = p_run and not is_kept
                                   except select unnest(p_left_out)) found where found.key = d.key)
$$;
