-- Of each corpus's latest published run.
create or replace view changes as
select url, change, text_changed, corpus, run_id, cause from change_history
where run_id in (select distinct on (corpus) id from runs where state = 'published' order by corpus, no desc);
