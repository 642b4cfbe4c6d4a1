-- Undoes what `apply_judgement` did, but for the labels and aliases of documents, which the next judgement puts right.
-- The caller holds the log.
create or replace function forget_judgement(r runs) returns void language plpgsql as $$
begin
    perform remove_documents(r, array(select key_of(name) from clocks
                                      where run = r.no and subject = 'kept' and not is_inherited));
    delete from seeds where run = r.no and is_kept;
    delete from clocks where run = r.no and not is_inherited;
    delete from run_changes where run = r.no;
    delete from page_versions where corpus = r.corpus and since = r.no and is_stand_in;
    update page_versions set until = null where corpus = r.corpus and until = r.no;
    delete from omissions where corpus = r.corpus and since = r.no;
    update omissions set until = null where corpus = r.corpus and until = r.no;
    update runs set believes_removals = null where no = r.no;
end $$;
