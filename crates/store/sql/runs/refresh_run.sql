-- Opens a run that has the seeds and answers of the published run p_run, but for those of p_urls, and p_seeds beside them.
-- It takes the place of an unfinished refresh. Null if the corpus has any other unfinished run, or has moved on.
create or replace function refresh_run(p_id uuid, p_run int, p_urls text[], p_seeds json, p_rules jsonb, p_limits jsonb)
returns int language plpgsql set search_path = pgtrawl set jit = off as $$
declare
    published runs;
    v_unfinished int;
    v_run int;
    v_bodies text[] := array(select encode(sha256, 'hex') from documents_at(p_run, p_urls));
    v_hosts text[];
begin
    select * into published from runs where no = p_run;
    perform lock_corpus(published.corpus);
    v_unfinished := (select no from runs where corpus = published.corpus and state in ('open', 'stopped', 'held'));
    if p_run is distinct from published_run(published.corpus)
       or exists (select from runs where no = v_unfinished and not rules ? 'refreshed') then
        return null;
    end if;
    perform end_run(v_unfinished, 'cancelled', 'another refresh took its place');

    -- The enqueuer works out the fingerprint when it needs one.
    insert into runs (id, corpus, fingerprint, rules, limits, previous)
    values (p_id, published.corpus, '', p_rules, p_limits, p_run) returning no into v_run;
    perform inherit_clocks(runs) from runs where no = v_run;
    insert into seeds (run, position, name, host, seed)
    select v_run, position, name, host, seed from seeds where run = p_run and not is_kept
    union all
    select v_run, * from json_to_recordset(p_seeds) as (position int, name text, host text, seed json);

    v_hosts := array(select host from answers where run = p_run and ordinal > 0 and url = any (p_urls)
                     union select host from json_to_recordset(p_seeds) as (host text));
    insert into answers (run, key, is_final, attempt, requests, status, is_refusal, started_at, elapsed_ms,
                         downloaded_at, host, url, lastmod, trouble, failure, reply, links, checked_at, earlier)
    select v_run, key, true, 0, 0, status, false, started_at, 0, downloaded_at, host, url, lastmod, trouble, failure,
           reply, links, checked_at,
           -- What the published run doubted must be doubted again. Its other replies are no news.
           case when url in (select url from run_failures where run = p_run
                             union select name from clocks where run = p_run and subject = 'page' and not is_inherited
                                                             and not is_believed) then earlier
                when reply is not null then '"same"' end
    from answers
    where run = p_run and is_final and url <> all (p_urls)
      -- A file of a repository comes with its commit.
      and not coalesce(reply -> 'parts' ?| v_bodies, false)
      -- A robots.txt is trusted for a day (RFC 9309, section 2.4), and matters only where something is requested.
      and not (url like '%/robots.txt' and host = any (v_hosts) and started_at < now() - interval '1 day');
    insert into run_events (run, kind, message)
    values (v_run, 'refresh', format('it requests %s again', array_to_string(p_urls, ', ')));
    perform reopen_run(v_run, p_limits);
    return v_run;
end $$;
