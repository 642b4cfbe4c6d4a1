-- What kind of failure an answer is, by the names of `FailureKind`. Version 0.1 kept none.
alter table answers add failure text;
-- The kind of the answer that caused a pause, where that matters.
alter table run_events add failure text;

-- The kinds that version 0.1 told by their status or their words.
update answers set failure = case when status = 451 then 'repository-blocked' else 'saml-protected' end
where url like '%/readme' and (status = 451 or trouble like '%SAML enforcement');
update run_events set failure = 'secondary-rate-limit' where kind = 'pause' and message like '%secondary rate limit';

-- Its runs, when resumed or retried, still send secrets to the hosts that they name with http://.
update runs set rules = rules || jsonb_build_object('plain_http_hosts', array(
    select distinct host from seeds where run = runs.no and host is not null and name ~ '^([a-z]+-)*http://'));
