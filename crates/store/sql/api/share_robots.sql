-- Answers a call's requests for robots.txt with what any run was lately told. The caller holds the bodies and the log.
--
-- A run with rules for the host may have sent credentials, so its copy is not shared.
create or replace function share_robots(r runs, p_requests jsonb) returns void language plpgsql as $$
declare
    -- RFC 9309 allows a day. A shorter time costs a host little, and obeys a new rule sooner.
    c_max_age constant interval := '1 hour';
begin
    with shared as materialized (
        select a.status as answer_status, a.started_at, page.*
        from jsonb_to_recordset(p_requests) g (keys uuid[], jobs jsonb),
             rows from (unnest(g.keys), jsonb_to_recordset(g.jobs) as (is_robots_txt boolean)) wanted (key, is_robots_txt),
             lateral (select * from answers
                      where key = wanted.key and is_final and is_robots_txt and started_at > now() - c_max_age
                        and status is not null and wanted.is_robots_txt
                      order by started_at desc limit 1) a
             join runs other on other.no = a.run,
             lateral page_of(a::answers) page
        where (a.error is null or a.status in (404, 410)) and not other.rules -> 'hosts' ? a.host
          and not exists (select from jobs where key = a.key and run = r.no)
          and not exists (select from final_answer(r.no, a.key))
    ), versions as (
        insert into page_versions (key, since, downloaded_at, status, is_stand_in, has_parts, corpus, host, url, error, failure,
                                   body, reply)
        select key, r.no, downloaded_at, status, false, false, r.corpus, host, url, error, failure, body, reply from shared
    )
    insert into answers (run, key, is_final, attempt, requests, status, is_refusal, started_at, elapsed_ms, host, url,
                         is_robots_txt, error, failure)
    select r.no, key, true, 0, 0, answer_status, false, started_at, 0, host, url, true, error, failure from shared;
end $$;
