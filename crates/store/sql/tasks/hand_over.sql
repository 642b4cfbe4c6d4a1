-- Leaves it to the workers to verify, publish and announce a run. The task lasts until the run has ended for good.
create or replace function hand_over(p_run int, p_handover jsonb) returns void language sql
set search_path = pgtrawl as $$
    select add_task('finalize', id::text, no, p_handover) from runs where no = p_run
$$;
