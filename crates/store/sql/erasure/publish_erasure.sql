-- Tells a corpus's consumers to delete these documents, in a publication that has no run.
create or replace function publish_erasure(p_corpus text, p_documents uuid[]) returns void language plpgsql as $$
declare
    r runs;
    v_id uuid := gen_random_uuid();
begin
    if p_documents = '{}' then
        return;
    end if;
    select * into r from runs where no = published_run(p_corpus);
    r.no := nextval(pg_get_serial_sequence('runs', 'no'));
    insert into publications (run, id, corpus, published_at, has_texts, has_chunks, is_erasure)
    values (r.no, v_id, p_corpus, now(), true, r.chunk_recipe is not null, true);
    update published_texts
    set (touched, conversion, chunk_recipe, title, text_sha256, metadata) = (r.no, null, null, null, null, null)
    where corpus = p_corpus and key = any (p_documents);
    perform publish_chunks(r, p_documents);
    -- A document without chunks gets a delete too, since a reader of chunks can acknowledge only a run that its batch names.
    insert into published_chunks (corpus, document, id, touched, url, labels)
    select corpus, key, replace(key::text, '-', ''), r.no, url, labels from published_texts t
    where corpus = p_corpus and key = any (p_documents) and r.chunk_recipe is not null
      and not exists (select from published_chunks where corpus = p_corpus and document = t.key and touched = r.no)
    on conflict (corpus, document, id) do update set touched = excluded.touched;
    perform update_search_index(p_corpus, p_documents);
    perform pg_notify('pgtrawl_published', json_build_object('corpus', p_corpus, 'run_id', v_id)::text);
end $$;
