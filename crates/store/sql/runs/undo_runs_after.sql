-- Undoes what the runs after p_run wrote, none of which will be published. Their own versions then hold for no run, and
-- stay until they are pruned. The caller holds the corpus's lock.
create or replace function undo_runs_after(p_corpus text, p_run int) returns void language plpgsql as $$
declare
    v_table text;
begin
    foreach v_table in array array['page_versions', 'document_versions', 'omissions'] loop
        execute format('update %I set until = since where corpus = $1 and since > $2 and until is distinct from since', v_table)
        using p_corpus, p_run;
        execute format('update %I set until = null where corpus = $1 and until > $2 and since <= $2', v_table)
        using p_corpus, p_run;
    end loop;
end $$;
