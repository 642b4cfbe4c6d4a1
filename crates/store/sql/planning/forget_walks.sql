-- Deletes what a run's walks have found, so that they can begin again. It all follows from the log of answers.
create or replace function forget_walks(p_run int) returns void language plpgsql set search_path = pgtrawl as $$
begin
    delete from run_documents where run = p_run;
    delete from run_failures where run = p_run;
    update seeds set outcome = null where run = p_run;
end $$;
