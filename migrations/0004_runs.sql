-- The life of a run: opened, stopped, published or failed, and pruned.

create function lock_corpus(p_corpus text) returns void language sql
return pg_advisory_xact_lock(lock_class('corpus'), hashtext(p_corpus));

create function published_run(p_corpus text) returns int language sql stable
return (select max(no) from runs where corpus = p_corpus and state = 'published');

-- Moves an unfinished run to its last state, or to 'held', and empties its queue. False if it had ended already.
create function end_run(p_run int, p_state text, p_reason text) returns boolean language plpgsql
set search_path = pgtrawl as $$
begin
    perform lock_corpus(corpus) from runs where no = p_run;
    perform lock_log(p_run);
    if not exists (select from runs where no = p_run and state in ('open', 'stopped', 'held') and state <> p_state) then
        return false;
    end if;
    delete from queues where run = p_run;
    delete from jobs where run = p_run;
    update runs set state = p_state, reason = p_reason, planner = null, ended_at = now() where no = p_run;
    if p_reason is not null then
        insert into run_events (run, kind, message) values (p_run, p_state, p_reason);
    end if;
    return true;
end $$;

-- Stops an open run so that it can be resumed. False if it was not open.
create function stop_run(p_run int, p_reason text) returns boolean language plpgsql
set search_path = pgtrawl as $$
begin
    update runs set state = 'stopped', reason = p_reason, planner = null where no = p_run and state = 'open';
    if not found then
        return false;
    end if;
    insert into run_events (run, kind, message) values (p_run, 'stop', p_reason);
    return true;
end $$;

-- Opens a stopped run again, or joins an open one, with these limits and a fresh budget and deadline.
create function reopen_run(p_run int, p_limits jsonb) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    insert into run_events (run, kind, message)
    select no, 'resume', 'the run was opened again' from runs where no = p_run and state = 'stopped';
    update runs
    set state = 'open', reason = null, limits = p_limits, revision = revision + 1,
        budget_left = (p_limits ->> 'budget')::bigint,
        deadline = now() + milliseconds((p_limits ->> 'deadline_ms')::bigint)
    where no = p_run and state in ('open', 'stopped');
end $$;

-- Stops a run whose deadline has passed, or whose budget is spent while jobs remain. Claims obey both by themselves.
create function enforce_guardrails(p_run int) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    r runs;
begin
    select * into r from runs where no = p_run and state = 'open' and not is_walked;
    if r.deadline <= now() then
        perform stop_run(p_run, 'its deadline passed');
    elsif r.budget_left = 0 then
        -- One snapshot for the budget and the jobs, since handing a job back changes both.
        perform stop_run(p_run, format('its budget of %s requests is spent', r.limits ->> 'budget'))
        from runs where no = p_run and budget_left = 0 and (select bool_and(holder is null) from jobs where run = p_run);
    end if;
end $$;

-- Opens a run with its seeds and first jobs, or joins the corpus's unfinished one.
-- The outcome is 'started', 'joined', 'resumed', 'walked', or one of the refusals 'differs' and 'unrelated'.
create function open_run(
    p_id uuid, p_corpus text, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_seeds json, p_requests jsonb,
    p_restart boolean, p_allow_removals boolean, p_writes_files boolean, out outcome text, out run_no int
) language plpgsql set search_path = pgtrawl as $$
declare
    r runs;
    v_previous int;
begin
    perform lock_corpus(p_corpus);
    select * into r from runs where corpus = p_corpus and state in ('open', 'stopped', 'held');
    run_no := r.no;
    if r.state in ('open', 'stopped') and not p_restart then
        outcome := case when r.fingerprint <> p_fingerprint then 'differs'
                        when r.state = 'open' then 'joined' else 'resumed' end;
        if outcome <> 'differs' then
            perform reopen_run(r.no, p_limits);
        end if;
        return;
    elsif r.state = 'held' and r.fingerprint = p_fingerprint and p_allow_removals and not p_restart then
        outcome := 'walked';
        return;
    end if;

    v_previous := published_run(p_corpus);
    -- A new run would report no changes, and whoever reads the files would never learn of this one's.
    if p_writes_files and r.no is null and not p_restart
       and exists (select from runs where no = v_previous and owes_files and fingerprint = p_fingerprint) then
        outcome := 'walked';
        run_no := v_previous;
        return;
    end if;
    if not p_allow_removals and exists (select from run_documents where run = v_previous) and not exists (
        select coalesce(host, name) from seeds where run = v_previous
        intersect select coalesce(host, name) from json_to_recordset(p_seeds) as (host text, name text)
    ) then
        outcome := 'unrelated';
        run_no := v_previous;
        return;
    end if;

    perform end_run(r.no, 'cancelled', 'a new run took its place');
    insert into runs (id, corpus, fingerprint, rules, limits, previous)
    values (p_id, p_corpus, p_fingerprint, p_rules, p_limits, v_previous) returning * into r;
    insert into seeds (run, position, name, host, seed)
    select r.no, * from json_to_recordset(p_seeds) as (position int, name text, host text, seed json);
    perform add_jobs(r, p_requests);
    perform reopen_run(r.no, p_limits);
    outcome := 'started';
    run_no := r.no;
end $$;

-- The manners that a run waits for, when it waits for nothing else and no live worker has them.
create function stranded_manners(p_run int) returns text[] language plpgsql stable
set search_path = pgtrawl as $$
begin
    if not exists (select from queues where run = p_run and manner <> 'anonymous') then
        return '{}';
    end if;
    return (
        select case when bool_or(is_served) then '{}' else coalesce(array_agg(manner), '{}') end
        from (select manner, manner = 'anonymous' or exists (
                         select from workers where manner = any (manners) and p_run = coalesce(only_run, p_run)
                                               and expires_at > now()) as is_served
              from queues q where run = p_run and exists (select from jobs where queue = q.id) group by manner) waiting);
end $$;

-- Works out how a run's documents differ from those of p_base, and counts the changes. Saying it twice adds nothing.
create function note_changes(p_run int, p_base int) returns json language plpgsql
set search_path = pgtrawl set jit = off as $$
begin
    perform lock_log(p_run);
    -- Once the base is pruned, only what was noted earlier is true.
    if not exists (select from run_changes where run = p_run and base = p_base)
       and (p_base = 0 or exists (select from runs where no = p_base)) then
        insert into run_changes (run, base, key, url, change, text_changed)
        select p_run, p_base, key, coalesce(later.url, earlier.url),
               case when earlier.url is null then 'added' when later.url is null then 'removed' else 'changed' end,
               case when earlier.url is null or later.url is null then true end
        from (select key, url, sha256 from run_documents where run = p_run) later
        full join (select key, url, sha256 from run_documents where run = p_base) earlier using (key)
        where later.sha256 is distinct from earlier.sha256;
    end if;
    return (select json_build_object('added', count(*) filter (where change = 'added'),
                                     'changed', count(*) filter (where change = 'changed'),
                                     'removed', count(*) filter (where change = 'removed'))
            from run_changes where run = p_run and base = p_base);
end $$;

-- A page in bytewise order of URL. Without the settings, stale statistics would have each page sort the whole run.
create function documents_after(p_run int, p_after text, p_limit int) returns setof run_documents language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    select * from run_documents where run = p_run and left(url, 600) >= left(p_after, 600) and url > p_after
    order by left(url, 600), url limit p_limit
$$;

-- A lookup for each document, since a join could read every corpus's bodies.
create function documents_without_body(p_run int) returns text[] language sql stable
set search_path = pgtrawl set jit = off as $$
    select array(select url from run_documents d
                 where run = p_run and (select true from bodies where sha256 = d.sha256) is null order by url)
$$;

create function changes_after(p_run int, p_base int, p_after text, p_limit int, p_only_uncompared boolean)
returns setof run_changes language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    select * from run_changes
    where run = p_run and base = p_base and left(url, 600) >= left(p_after, 600) and url > p_after
      and (text_changed is null or not p_only_uncompared)
    order by left(url, 600), url limit p_limit
$$;

create function bodies_named_by(p_runs int[]) returns setof bytea language sql stable as $$
    select sha256 from pgtrawl.run_documents where run = any (p_runs)
    union all
    select decode(named #>> '{}', 'hex')
    from pgtrawl.answers,
         jsonb_array_elements(coalesce(reply -> 'parts', '[]') || coalesce(reply -> 'body' -> 'sha256', '[]')) named
    where run = any (p_runs) and ordinal > 0 and reply is not null
$$;

-- Keeps a corpus's newest p_keep published runs and as many that ended otherwise. Returns how many runs went.
create function prune(p_corpus text, p_keep int) returns int language plpgsql
set search_path = pgtrawl set jit = off as $$
declare
    v_old int[];
    v_ended int[];
    v_unused bytea[];
begin
    perform lock_corpus(p_corpus);
    v_old := array(
        select no from (select no, row_number() over (partition by state = 'published' order by no desc) as age
                        from runs where corpus = p_corpus and state in ('published', 'failed', 'cancelled')) ended
        where age > p_keep);
    if cardinality(v_old) = 0 then
        return 0;
    end if;
    delete from answers where run = any (v_old) and ordinal > 0;
    delete from run_documents where run = any (v_old);
    delete from run_changes where run = any (v_old);
    delete from runs where no = any (v_old);

    -- The long search runs unlocked against the runs that can no longer change. Only the check against live runs
    -- holds up their workers.
    v_ended := array(select no from runs where state in ('published', 'failed', 'cancelled'));
    v_unused := array(select sha256 from bodies except select bodies_named_by(v_ended));
    if cardinality(v_unused) > 0 then
        perform pg_advisory_xact_lock(lock_class('bodies'), 0);
        v_unused := array(select unnest(v_unused)
                          except select bodies_named_by(array(select no from runs where no <> all (v_ended))));
        delete from bodies where sha256 = any (v_unused);
        delete from texts where body = any (v_unused);
    end if;
    delete from gates where name in (
        select name from gates where greatest(paused_until, next_start, throttled_at) < now() - interval '1 day'
        for update skip locked);
    return cardinality(v_old);
end $$;
