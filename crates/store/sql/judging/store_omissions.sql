-- Makes these all that a run leaves out, writing only what differs from the previous run.
create or replace function store_omissions(r runs, p_omissions json) returns void language plpgsql
set enable_nestloop = off as $$
begin
    with compared as materialized (
        select base.key, base.since, tonight.*
        from json_to_recordset(p_omissions) tonight (url text, cause text, detail text, seed text)
        full join (select key, since, url as base_url, cause as base_cause, detail as base_detail, seed as base_seed
                   from omissions where corpus = r.corpus and until is null) base
            on (base_url, base_cause, base_detail, base_seed) = (url, cause, detail, seed)
        where base.key is null or tonight.url is null
    ), ended as (
        update omissions o set until = r.no from compared c
        where o.corpus = r.corpus and o.key = c.key and o.since = c.since
    )
    insert into omissions (key, since, corpus, url, cause, detail, seed)
    select key_of(url), r.no, r.corpus, url, cause, detail, seed from compared where url is not null;
end $$;
