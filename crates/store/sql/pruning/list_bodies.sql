-- Enters in `corpus_bodies` what a corpus's ended runs name, once for each run. Pruning another corpus then looks a
-- body up there, and reads none of this one's answers. The caller holds the corpus's lock.
create or replace function list_bodies(p_corpus text) returns void language plpgsql as $$
declare
    v_runs int[] := array(select no from runs where corpus = p_corpus and not are_bodies_listed
                                                and state in ('published', 'failed', 'cancelled'));
begin
    if cardinality(v_runs) > 0 then
        insert into corpus_bodies select distinct sha256, p_corpus from bodies_named_by(v_runs) sha256 order by 1
        on conflict do nothing;
        update runs set are_bodies_listed = true where no = any (v_runs);
    end if;
end $$;
