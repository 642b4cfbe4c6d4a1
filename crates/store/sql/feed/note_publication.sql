-- The part of publishing that the feed sees. It runs in end_run's transaction, under the corpus's lock.
create or replace function note_publication(p_run int) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    r runs;
    v_documents uuid[];
    v_number int := p_run;
begin
    select * into r from runs where no = p_run;
    -- An erasure was published while this run was open, and consumers may have passed its number.
    if exists (select from publications where corpus = r.corpus and run > p_run) then
        v_number := nextval(pg_get_serial_sequence('runs', 'no'));
    end if;
    insert into publications (run, id, corpus, published_at, has_texts, has_chunks)
    values (v_number, r.id, r.corpus, r.ended_at, r.text_settings is not null, r.chunk_recipe is not null);
    if r.text_settings is not null or exists (select from published_texts where corpus = r.corpus) then
        v_documents := publish_texts(r);
        perform publish_chunks(r, v_documents);
        if v_number <> p_run then
            update published_texts set touched = v_number where corpus = r.corpus and touched = p_run;
            update published_chunks set touched = v_number where corpus = r.corpus and touched = p_run;
        end if;
        perform update_search_index(r.corpus, v_documents);
        perform expire_deletes(r.corpus);
    end if;
    perform pg_notify('pgtrawl_published', json_build_object('corpus', r.corpus, 'run_id', r.id)::text);
end $$;
