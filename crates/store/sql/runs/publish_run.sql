-- Publishes a judged run and stores the call that announces it, in one transaction. False if the run has ended otherwise, or
-- must be walked again.
create or replace function publish_run(p_run int, p_call_name text, p_call jsonb, p_delay_ms bigint) returns boolean
language plpgsql set search_path = pgtrawl as $$
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    perform lock_log(p_run);
    if exists (select from runs where no = p_run and (state = 'held' or state = 'open' and believes_removals is not null)) then
        perform end_run(p_run, 'published', null);
        perform add_task('webhook', p_call_name, null, p_call, now() + milliseconds(p_delay_ms)) where p_call_name is not null;
    end if;
    return exists (select from runs where no = p_run and state = 'published');
end $$;
