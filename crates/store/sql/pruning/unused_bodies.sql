-- The bodies that no run names any more, now that runs of a corpus which named p_named have gone. The caller holds the
-- corpus's lock, and deletes them: workers cannot name one again before it commits.
create or replace function unused_bodies(p_corpus text, p_named bytea[]) returns bytea[] language plpgsql as $$
declare
    -- A body that was stored for an attempt that was then dropped is named by nothing. To find those, each call looks
    -- through a random range of all bodies, as long as its own work.
    c_sample constant int := greatest(1000, cardinality(p_named));
    c_from constant bytea := uuid_send(gen_random_uuid());
    v_unused bytea[] := p_named;
    v_run int;
    v_corpus text;
begin
    -- Newest first, since that run usually names all but a few.
    for v_run in select no from runs where corpus = p_corpus and are_bodies_listed order by no desc loop
        exit when cardinality(v_unused) = 0;
        v_unused := array(select unnest(v_unused) except select bodies_named_by(array[v_run]));
    end loop;
    delete from corpus_bodies where sha256 = any (v_unused) and corpus = p_corpus;

    -- Runs that ended without a prune after them, as those of version 0.1 did.
    for v_corpus in select distinct corpus from runs
                    where not are_bodies_listed and state in ('published', 'failed', 'cancelled')
    loop
        if pg_try_advisory_xact_lock(lock_class('corpus'), hashtext(v_corpus)) then
            perform list_bodies(v_corpus);
        end if;
    end loop;

    v_unused := array(
        select sha256 from (
            select unnest(v_unused)
            union (select * from ((select sha256 from bodies where sha256 >= c_from order by 1 limit c_sample)
                                  union all
                                  (select sha256 from bodies where sha256 < c_from order by 1 limit c_sample)) around
                   limit c_sample)
        ) candidate (sha256)
        where (select true from corpus_bodies where sha256 = candidate.sha256 limit 1) is null);
    if cardinality(v_unused) = 0 then
        return v_unused;
    end if;

    -- Only this last look holds up workers. It is one statement, so a run that is being listed is seen either way.
    perform pg_advisory_xact_lock(lock_class('bodies'), 0);
    return array(
        select sha256 from unnest(v_unused) candidate (sha256)
        where (select true from corpus_bodies where sha256 = candidate.sha256 limit 1) is null
        except select bodies_named_by(array(select no from runs where not are_bodies_listed)));
end $$;
