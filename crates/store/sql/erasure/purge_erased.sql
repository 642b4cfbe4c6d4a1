-- Deletes erased content that has come in under another URL, in p_run or in any run. Its page says so from then on, which a
-- replay takes as it took the content.
create or replace function purge_erased(p_run int) returns void language plpgsql as $$
declare
    v_bodies bytea[];
begin
    if not exists (select from erasures) then
        return;
    end if;
    with copies as (
        select key, since, is_stand_in, body from page_versions
        where (p_run is null or corpus = (select corpus from runs where no = p_run) and since = p_run) and body is not null
          and (is_erased('bytes', body) or p_run is not null and exists (
               select from erasures where kind = 'text' and hash = any (text_hashes(reply))))
    ), blanked as (
        update page_versions p
        set (body, reply, links, has_parts, status, failure, error) = (null, null, null, false, null, 'erased', 'it is erased')
        from copies c where (p.key, p.since, p.is_stand_in) = (c.key, c.since, c.is_stand_in)
    )
    select array(select body from copies) into v_bodies;
    -- A commit still names an erased file, whose body nothing will ask for.
    delete from bodies b using erased_ranges() e
    where b.sha256 between e.first and e.last;
    delete from conversions c using erased_ranges() e where c.body between e.first and e.last;
    if v_bodies <> '{}' then
        perform delete_unused(v_bodies, '{}', 0);
    end if;
end $$;
