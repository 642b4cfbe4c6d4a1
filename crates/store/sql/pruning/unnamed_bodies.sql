-- Those of these bodies that no version of a page or a document names, in any corpus.
create or replace function unnamed_bodies(p_hashes bytea[]) returns bytea[] language plpgsql stable as $$
declare
    v_unnamed bytea[] := array(
        select hash from unnest(p_hashes) hash
        where (select true from document_versions where sha256 = hash limit 1) is null
          and (select true from page_versions where body = hash limit 1) is null);
begin
    if v_unnamed = '{}' then
        return v_unnamed;
    end if;
    return array(select unnest(v_unnamed) except select unnest(parts_of(reply)) from page_versions where has_parts);
end $$;
