-- Keeps a corpus's newest p_keep published runs and as many that ended otherwise, and those that are pinned. Deletes the
-- versions that none of them needs, and then what only those named. Returns how many runs went.
create or replace function prune(p_corpus text, p_keep int) returns int language plpgsql
set search_path = pgtrawl set enable_seqscan = off set jit = off as $$
declare
    -- By then a halved cap has long recovered, so the row says nothing.
    c_throttle_memory constant interval := '1 day';
    v_old runs[];
    -- The runs that can still be replayed, and those that they were compared with.
    v_replayed int[];
    v_published int[];
    v_bodies bytea[];
    v_conversions uuid[];
begin
    perform lock_corpus(p_corpus);
    update runs set keep_runs = p_keep
    where no = (select max(no) from runs where corpus = p_corpus) and keep_runs is distinct from p_keep;
    with gone as (
        delete from runs where no in (
            select no from (select no, row_number() over (partition by state = 'published' order by no desc) as age
                            from runs where corpus = p_corpus and state in ('published', 'failed', 'cancelled')) ended
            where age > p_keep and no not in (select run from pins)
              -- Its end has yet to be announced.
              and (p_keep = 0 or no not in (select run from tasks where kind = 'finalize')))
        returning runs
    )
    select coalesce(array_agg(runs), '{}') into v_old from gone;
    delete from answers where run = any (array(select no from unnest(v_old)));
    delete from run_changes where run = any (array(select no from unnest(v_old)));

    perform purge_erased(max(no)) from runs where corpus = p_corpus having count(*) > 0;
    v_replayed := array(select unnest(array[no, previous]) from runs
                        where no in (published_run(p_corpus), (select max(no) from runs where corpus = p_corpus)));
    v_published := v_replayed || array(select no from runs where corpus = p_corpus and state = 'published');
    if v_replayed = '{}' then
        perform undo_runs_after(p_corpus, 0);
    end if;
    with pages as (
        delete from page_versions v
        where corpus = p_corpus and until is not null
          and not exists (select from unnest(v_replayed) run where run = since or run > since and run < until)
        returning body, case when has_parts then parts_of(reply) end as parts
    ), documents as (
        delete from document_versions v
        where corpus = p_corpus and until is not null
          and not exists (select from unnest(v_published) run where run >= since and run < until)
        returning sha256, conversion
    )
    select array(select body from pages where body is not null
                 union select unnest(parts) from pages union select sha256 from documents),
           array(select distinct conversion from documents where conversion is not null)
    into v_bodies, v_conversions;
    delete from omissions
    where corpus = p_corpus and until is not null
      and not exists (select from unnest(v_replayed) run where run >= since and run < until);

    if v_old <> '{}' or v_bodies <> '{}' then
        perform delete_unused(v_bodies, v_conversions, case when (v_old[1]).is_call then 1 else 1000 end);
        perform delete_retired_chunkings(v_old);
        delete from throttles where name in (
            select name from throttles
            where greatest(paused_until, next_start, delayed_at, throttled_at) < now() - c_throttle_memory
            for update skip locked);
    end if;
    return cardinality(v_old);
end $$;
