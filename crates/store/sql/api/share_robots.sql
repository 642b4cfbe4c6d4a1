-- Answers a call's requests for robots.txt with what any run was lately told. The caller holds the bodies and the log.
--
-- A run with rules for the host may have sent credentials, so its copy is not shared.
create or replace function share_robots(r runs, p_requests jsonb) returns void language plpgsql as $$
declare
    -- RFC 9309 allows a day. A shorter time costs a host little, and obeys a new rule sooner.
    c_max_age constant interval := '1 hour';
begin
    insert into answers (run, key, is_final, attempt, requests, status, is_refusal, started_at, elapsed_ms, host, url,
                         trouble, failure, downloaded_at, reply)
    select r.no, a.key, true, 0, 0, a.status, false, a.started_at, 0, a.host, a.url,
           a.trouble, a.failure, a.downloaded_at, a.reply
    from jsonb_path_query(p_requests, '$[*].jobs[*] ? (@.url like_regex "/robots[.]txt$").key') wanted,
         lateral (select * from answers
                  where key = (wanted #>> '{}')::uuid and is_final and url like '%/robots.txt'
                    and started_at > now() - c_max_age and status is not null
                  order by started_at desc limit 1) a
    where (a.trouble is null or a.status in (404, 410))
      and not (select rules -> 'hosts' ? a.host from runs where no = a.run)
      and not exists (select from jobs where key = a.key and run = r.no)
    on conflict (run, key) where is_final do nothing;
end $$;
