-- Answers requests without fetching them: with the previous run's reply where there is one. The caller holds the log.
create or replace function answer_from_previous(
    r runs, p_keys uuid[], p_hosts text[], p_urls text[], p_troubles text[]
) returns void language plpgsql as $$
begin
    insert into answers (run, key, is_final, attempt, requests, is_refusal, started_at, elapsed_ms, host, url, trouble,
                         failure, downloaded_at, lastmod, reply, links)
    select r.no, a.key, true, 0, 0, false, now(), 0, a.host, a.url, a.trouble,
           case when a.trouble is not null then 'skipped' end, p.downloaded_at, p.lastmod, p.reply, p.links
    from unnest(p_keys, p_hosts, p_urls, p_troubles) a (key, host, url, trouble)
    left join lateral last_good(r.previous, a.key) p on true;
end $$;
