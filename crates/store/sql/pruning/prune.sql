-- Keeps a corpus's newest p_keep published runs and as many that ended otherwise. Returns how many runs went.
create or replace function prune(p_corpus text, p_keep int) returns int language plpgsql
set search_path = pgtrawl set jit = off as $$
declare
    -- By then a halved cap has long recovered, so the row says nothing.
    c_throttle_memory constant interval := '1 day';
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
    delete from throttles where name in (
        select name from throttles where greatest(paused_until, next_start, delayed_at, throttled_at) < now() - c_throttle_memory
        for update skip locked);
    return cardinality(v_old);
end $$;
