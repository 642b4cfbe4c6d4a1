-- Keeps a corpus's newest p_keep published runs and as many that ended otherwise, and those that are pinned.
-- Returns how many runs went.
--
-- A run is a large share of its tables, so without the setting a small one would be read by a scan of them all.
create or replace function prune(p_corpus text, p_keep int) returns int language plpgsql
set search_path = pgtrawl set enable_seqscan = off set jit = off as $$
declare
    -- By then a halved cap has long recovered, so the row says nothing.
    c_throttle_memory constant interval := '1 day';
    v_old int[];
    v_named bytea[];
    v_unused bytea[];
    v_texts uuid[];
begin
    perform lock_corpus(p_corpus);
    v_old := array(
        select no from (select no, row_number() over (partition by state = 'published' order by no desc) as age
                        from runs where corpus = p_corpus and state in ('published', 'failed', 'cancelled')) ended
        where age > p_keep and no not in (select run from pins)
          -- Its end has yet to be announced.
          and (p_keep = 0 or no not in (select run from tasks where kind = 'finalize')));
    if cardinality(v_old) = 0 then
        perform list_bodies(p_corpus);
        return 0;
    end if;
    v_named := array(select distinct bodies_named_by(v_old));
    delete from answers where run = any (v_old) and ordinal > 0;
    delete from run_documents where run = any (v_old);
    delete from run_changes where run = any (v_old);
    with gone as (delete from run_texts where run = any (v_old) returning conversion)
    select array_agg(distinct conversion) into v_texts from gone;
    delete from conversions c
    where key = any (v_texts) and (select true from run_texts where conversion = c.key limit 1) is null;
    delete from runs where no = any (v_old);

    perform list_bodies(p_corpus);
    v_unused := unused_bodies(p_corpus, v_named);
    if cardinality(v_unused) > 0 then
        delete from bodies where sha256 = any (v_unused);
        -- A text that stands in outlives its body.
        delete from conversions c
        where body = any (v_unused) and (select true from run_texts where conversion = c.key limit 1) is null;
    end if;
    delete from throttles where name in (
        select name from throttles where greatest(paused_until, next_start, delayed_at, throttled_at) < now() - c_throttle_memory
        for update skip locked);
    return cardinality(v_old);
end $$;
