-- What the selection of a judged run made of a page. Null if the run does not have it.
create or replace function standing_of(p_run int, p_url text) returns json language sql stable
set search_path = pgtrawl set jit = off as $$
    select json_build_object('aliases', coalesce(d.aliases, '{}'), 'omission', o.detail,
                             'original', case when o.cause = 'duplicate' then document_with_alias(p_run, p_url) end)
    from runs r cross join document_at(r.corpus, r.no, key_of(p_url)) d
    left join omissions o
        on d.is_left_out and o.key = d.key and o.corpus = r.corpus and o.since <= r.no and (o.until is null or o.until > r.no)
    where r.no = p_run
$$;
