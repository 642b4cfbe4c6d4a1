-- Forgets the deletes that every consumer has passed, once they are old enough.
create or replace function expire_deletes(p_corpus text) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    -- For a consumer that has begun to read and has no position yet.
    c_kept_for constant interval := '30 days';
    v_through int := (
        select max(run) from publications
        where corpus = p_corpus and published_at < now() - c_kept_for
          and run <= all (select run from positions where corpus = p_corpus));
begin
    if v_through is not null then
        delete from published_texts where corpus = p_corpus and touched between 1 and v_through and conversion is null;
        delete from published_chunks where corpus = p_corpus and touched between 1 and v_through and text is null;
    end if;
end $$;
