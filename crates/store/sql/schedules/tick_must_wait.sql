-- Whether the corpus has a run that is open, or whose stop or hold has not been announced yet.
create or replace function tick_must_wait(p_corpus text) returns boolean language sql stable
set search_path = pgtrawl as $$
    select exists (
        select from runs r left join tasks t on t.kind = 'finalize' and t.name = r.id::text
        where r.corpus = p_corpus and r.state in ('open', 'stopped', 'held')
          and (r.state = 'open' or t.id is not null and t.payload -> 'announced' is distinct from
                                   jsonb_build_object('state', r.state, 'revision', r.revision)))
$$;
