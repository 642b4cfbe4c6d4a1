-- Stops a run whose deadline has passed, or whose budget is spent while jobs remain. Claims obey both by themselves.
create or replace function enforce_guardrails(p_run int) returns void language plpgsql
set search_path = pgtrawl as $$
declare
    r runs;
begin
    select * into r from runs where no = p_run and state = 'open' and not is_walked;
    if r.deadline <= now() then
        perform stop_run(null, p_run, 'its deadline passed');
    elsif r.budget_left = 0 then
        -- One snapshot for the budget and the jobs, since handing a job back changes both.
        perform stop_run(null, p_run, format('its budget of %s requests is spent', r.limits ->> 'budget'))
        from runs where no = p_run and budget_left = 0 and (select bool_and(holder is null) from jobs where run = p_run);
    end if;
end $$;
