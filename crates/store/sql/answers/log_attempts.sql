-- Logs those of these attempts whose keys are given. A final one also makes a new version of its page, unless the
-- previous run's says the same. The caller holds the log.
--
-- A page that is unchanged keeps its links, and one in an outage keeps its whole last good reply.
create or replace function log_attempts(r runs, p_attempts json, p_replies text[], p_links bytea[], p_keys uuid[])
returns void language plpgsql
set enable_seqscan = off set jit = off as $$
begin
    with attempts as materialized (
        select t.*, now() - milliseconds(t.age_ms) as started_at, nullif(base.key, t.key) as base_key,
               case when t.error is not null then t.status end as error_status,
               coalesce(t.reply, case when t.reuses_base then base.reply end) as page_reply,
               case when t.reuses_base then base.links else t.links end as page_links,
               case when t.reuses_base then base.body else decode(t.body, 'hex') end as page_body,
               coalesce(case when t.reuses_base then base.has_parts end, t.has_parts, false) as page_has_parts,
               coalesce(case when t.reuses_base and t.is_download is not true then base.downloaded_at end, now()) as downloaded_at,
               case when t.error is null then now() - milliseconds(t.age_ms) else base.checked_at end as checked_at,
               case when t.error is not null then base.lastmod
                    else coalesce(t.lastmod, case when t.reuses_base then base.lastmod end) end as page_lastmod,
               base.key = t.key and not base.is_stand_in
                   and (base.error, base.failure) is not distinct from (t.error, t.failure)
                   and base.reply is not distinct from coalesce(t.reply, case when t.reuses_base then base.reply end)
                   and (t.error is not null or t.lastmod is null and base.downloaded_at > r.trusted_since) as is_as_base
        from rows from (
            json_to_recordset(p_attempts) as (
                key uuid, other_key uuid, retry_ms bigint, attempt smallint, requests smallint, status smallint,
                is_refusal boolean, worker bigint, age_ms real, elapsed_ms real, host text, url text, is_robots_txt boolean,
                error text, failure text, lastmod text, body text, has_parts boolean, reuses_base boolean,
                is_download boolean),
            unnest(p_replies), unnest(p_links)
        ) t (key, other_key, retry_ms, attempt, requests, status, is_refusal, worker, age_ms, elapsed_ms, host, url,
             is_robots_txt, error, failure, lastmod, body, has_parts, reuses_base, is_download, reply, links)
        left join lateral page_at(r.corpus, r.previous, t.key, t.other_key) base on true
        where t.key = any (p_keys)
    ), versions as (
        insert into page_versions (key, since, downloaded_at, checked_at, status, is_stand_in, has_parts, corpus, host, url,
                                   error, failure, lastmod, body, reply, links)
        select key, r.no, downloaded_at, checked_at, error_status, false, page_has_parts, r.corpus, host, url, error,
               failure, page_lastmod, page_body, page_reply, page_links
        from attempts where retry_ms is null and is_as_base is not true
    )
    insert into answers (run, key, other_key, is_final, attempt, requests, status, is_refusal, worker, started_at, elapsed_ms,
                         host, url, is_robots_txt, error, failure)
    select r.no, key, base_key, retry_ms is null, attempt, requests, status, coalesce(is_refusal, false), worker,
           started_at, elapsed_ms, host, url, coalesce(is_robots_txt, false), error, failure
    from attempts;
end $$;
