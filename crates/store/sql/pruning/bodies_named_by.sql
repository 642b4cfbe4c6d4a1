create or replace function bodies_named_by(p_runs int[]) returns setof bytea language sql stable as $$
    select sha256 from pgtrawl.run_documents where run = any (p_runs)
    union all
    select decode(named #>> '{}', 'hex')
    from pgtrawl.answers,
         jsonb_array_elements(coalesce(reply -> 'parts', '[]') || coalesce(reply -> 'body' -> 'sha256', '[]')
                              || coalesce(earlier #> '{other,body,sha256}', '[]')) named
    where run = any (p_runs) and ordinal > 0 and reply is not null
$$;
