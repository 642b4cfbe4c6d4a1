create or replace function cap_at(r runs, p_host text, p_at timestamptz) returns int language sql stable as $$
    select pgtrawl.cap_in(limits, p_host)
    from coalesce((select limits from pgtrawl.past_limits where run = r.no and until > p_at order by until limit 1),
                  r.limits) limits
$$;
