-- The previous run's documents that this run's walks did not find, or that are at one of p_left_out; each with its seed.
create or replace function missing_documents(p_run int, p_left_out uuid[]) returns json language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    select coalesce(json_agg(json_build_object('url', d.url, 'sha256', encode(d.sha256, 'hex'), 'bytes', d.bytes,
                                               'content_type', d.content_type, 'seed', s.place,
                                               'repo_path', d.metadata ->> 'repo_path',
                                               'is_restricted', d.metadata ->> 'restricted' is not null)), '[]')
    from runs r,
         lateral (select key from document_versions v
                  where corpus = r.corpus and until = r.no and not exists (select from document_at(r.corpus, r.no, v.key))
                  union select key_of(name) from clocks where run = r.no and subject = 'kept' and not is_inherited
                  union select unnest(p_left_out)) missing,
         lateral document_at(r.corpus, r.previous, missing.key) d,
         lateral seed_position(r.previous, d.seed) s
    where r.no = p_run and not d.is_left_out
$$;
