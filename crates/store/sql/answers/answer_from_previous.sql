-- Answers requests without fetching them: with the previous run's reply where there is one. The caller holds the log.
--
-- A request with `documents_of` asks instead for the URLs of the documents which that seed gave.
create or replace function answer_from_previous(r runs, p_host text, p_requests jsonb) returns void language plpgsql as $$
begin
    insert into answers (run, key, is_final, attempt, requests, is_refusal, started_at, elapsed_ms, host, url, trouble,
                         failure, downloaded_at, checked_at, lastmod, reply, links, earlier)
    select r.no, a.key, true, 0, 0, false, now(), 0, p_host, a.url, a.fallback_reason,
           case when a.fallback_reason is not null then 'skipped' end, p.downloaded_at, p.checked_at, p.lastmod,
           case when a.documents_of is null then p.reply
                else jsonb_build_object('status', 200, 'listed', array(
                    select url from run_documents
                    where run = r.previous and rank::bit(32)::int = (
                        select position from seeds where run = r.previous and name = a.documents_of)
                    order by url)) end,
           p.links, case when p.reply is not null then '"same"'::jsonb end
    from jsonb_to_recordset(p_requests) a (key uuid, other_keys uuid[], url text, fallback_reason text, documents_of text)
    left join lateral last_good(r.previous, a.key, a.other_keys) p on true;
end $$;
