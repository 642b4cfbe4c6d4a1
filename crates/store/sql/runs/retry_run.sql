-- Retries a whole run that was not published: the new one takes over its seeds, rules and good answers, so that only what
-- failed is requested. An unfinished retry is carried on instead. Null if the corpus has any other unfinished run, or has
-- moved on.
create or replace function retry_run(p_id uuid, p_run int, p_rules jsonb, p_limits jsonb) returns int language plpgsql
set search_path = pgtrawl set jit = off as $$
declare
    retried runs;
    r runs;
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    select * into retried from runs where corpus = (select corpus from runs where no = p_run) order by no desc limit 1;
    if retried.state in ('open', 'stopped') then
        select * into r from runs where no = retried.no and exists (select from run_events where run = no and kind = 'retry');
    elsif retried.no = p_run and retried.state <> 'published' then
        perform end_run(retried.no, 'cancelled', 'a retry took its place');
        r := add_run(p_id, retried.corpus, retried.fingerprint, p_rules, p_limits, false);
        insert into seeds (run, position, name, host, seed)
        select r.no, position, name, host, seed from seeds where run = retried.no and not is_kept;
        -- A robots.txt, or the lack of one, is trusted for a day (RFC 9309, section 2.4).
        insert into answers (run, key, other_key, is_final, attempt, requests, status, is_refusal, started_at, elapsed_ms,
                             host, url, is_robots_txt, error, failure)
        select r.no, a.key, a.other_key, true, 0, 0, a.status, false, a.started_at, 0, a.host, a.url, a.is_robots_txt, a.error,
               a.failure
        from answers a
        where a.run = retried.no and a.is_final
          and not exists (select from run_failures f where f.run = retried.no and f.key = key_of(a.url))
          and case when not a.is_robots_txt then a.error is null
                   else (a.error is null or a.status between 400 and 499 and a.status <> 429)
                        and a.started_at > now() - interval '1 day' end
          -- Damage takes a page's versions with it.
          and (select downloaded_at > '-infinity' from page_of(a));
        update page_versions p set since = r.no, until = null
        where corpus = r.corpus and since = retried.no and not is_stand_in and exists (select from final_answer(r.no, p.key));
        insert into run_events (run, kind, message) values (r.no, 'retry', format('it retries the run %s', retried.id));
    end if;
    perform reopen_run(r.no, p_limits);
    return r.no;
end $$;
