-- Opens a stopped run again, or joins an open one, with these limits and a fresh budget and deadline.
create or replace function reopen_run(p_run int, p_limits jsonb) returns void language plpgsql
set search_path = pgtrawl as $$
begin
    perform expire_robots(p_run);
    -- With --refresh or a shorter --max-age, pages that the walks have spared must be requested after all.
    if exists (select from runs
               where no = p_run and state in ('open', 'stopped') and previous is not null
                 and trust_begins(p_limits) > trust_begins(limits)) then
        perform walk_again(p_run);
        update runs set trusted_since = greatest(trusted_since, trust_begins(p_limits)) where no = p_run;
    end if;
    insert into run_events (run, kind, message)
    select no, 'resume', 'the run was opened again' from runs where no = p_run and state = 'stopped';
    update runs
    set state = 'open', reason = null, revision = revision + 1,
        -- What `set_cap` has set lasts until other caps are given.
        limits = p_limits || case when limits ? 'caps' and (limits -> 'per_host', limits -> 'hosts')
                                       is not distinct from (p_limits -> 'per_host', p_limits -> 'hosts')
                                  then jsonb_build_object('caps', limits -> 'caps') else '{}' end,
        budget_left = (p_limits ->> 'budget')::bigint,
        deadline = now() + milliseconds((p_limits ->> 'deadline_ms')::bigint)
    where no = p_run and state in ('open', 'stopped');
end $$;
