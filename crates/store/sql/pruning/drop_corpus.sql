-- Deletes a corpus with all that only it names. An unfinished run is cancelled.
create or replace function drop_corpus(p_corpus text) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform lock_corpus(p_corpus);
    perform unschedule(p_corpus);
    delete from tasks where kind = 'webhook' and payload ->> 'corpus' = p_corpus;
    perform end_run(no, 'cancelled', null) from runs where corpus = p_corpus and state in ('open', 'stopped', 'held');
    delete from pins where corpus = p_corpus;
    delete from positions where corpus = p_corpus;
    delete from publications where corpus = p_corpus;
    perform drop_search_index(p_corpus);
    delete from published_chunks where corpus = p_corpus;
    delete from published_texts where corpus = p_corpus;
    delete from text_settings where corpus = p_corpus;
    perform prune(p_corpus, 0);
end $$;
