-- Opens a run that has p_run's seeds, rules and good answers, so that only what failed is requested. An unfinished
-- retry is carried on instead. Null if the corpus has any other unfinished run.
create or replace function retry_run(p_id uuid, p_run int, p_limits jsonb) returns int language plpgsql
set search_path = pgtrawl set jit = off set enable_nestloop = off as $$
declare
    retried runs;
    v_run int;
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    select * into retried from runs where corpus = (select corpus from runs where no = p_run) order by no desc limit 1;
    if retried.state in ('open', 'stopped') then
        select run into v_run from run_events where run = retried.no and kind = 'retry';
    elsif retried.no is not null then
        perform end_run(retried.no, 'cancelled', 'a retry took its place');
        insert into runs (id, corpus, fingerprint, rules, limits, previous)
        values (p_id, retried.corpus, retried.fingerprint, '{"reader": 1}' || (retried.rules - 'refreshed'), p_limits,
                published_run(retried.corpus))
        returning no into v_run;
        perform inherit_clocks(runs) from runs where no = v_run;
        insert into seeds (run, position, name, host, seed)
        select v_run, position, name, host, seed from seeds where run = retried.no and not is_kept;
        -- A robots.txt, or the lack of one, is trusted for a day (RFC 9309, section 2.4).
        insert into answers (run, key, is_final, attempt, requests, status, is_refusal, started_at, elapsed_ms,
                             downloaded_at, host, url, lastmod, trouble, failure, reply, links, checked_at, earlier)
        select v_run, key, true, 0, 0, status, false, started_at, 0, downloaded_at, host, url, lastmod, trouble, failure,
               reply, links, checked_at,
               -- A published run is the one before this, so its replies are no news.
               case when retried.state <> 'published' then a.earlier when reply is not null then '"same"' end
        from answers a
        where run = retried.no and is_final
          and not exists (select from run_failures f where f.run = retried.no and f.url = a.url)
          and case when url not like '%/robots.txt' then trouble is null
                   else (trouble is null or status between 400 and 499 and status <> 429)
                        and started_at > now() - interval '1 day' end;
        insert into run_events (run, kind, message) values (v_run, 'retry', format('it retries the run %s', retried.id));
    end if;
    perform reopen_run(v_run, p_limits);
    return v_run;
end $$;
