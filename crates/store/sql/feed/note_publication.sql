-- The part of publishing that the feed sees. It runs in end_run's transaction, under the corpus's lock.
create or replace function note_publication(p_run int) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    r runs;
    v_documents uuid[];
begin
    select * into r from runs where no = p_run;
    insert into publications (run, id, corpus, published_at, has_texts, has_chunks)
    values (r.no, r.id, r.corpus, r.ended_at, r.text_settings is not null, r.chunk_recipe is not null);
    if r.text_settings is not null or exists (select from published_texts where corpus = r.corpus) then
        v_documents := publish_texts(r);
        perform publish_chunks(r, v_documents);
        perform update_search_index(r.corpus, v_documents);
        perform expire_deletes(r.corpus);
    end if;
    perform pg_notify('pgtrawl_published', json_build_object('corpus', r.corpus, 'run_id', r.id)::text);
end $$;
