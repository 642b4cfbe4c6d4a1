-- The run, if this worker is its planner and it may still change.
create or replace function planned_run(p_token bigint, p_run int) returns runs language plpgsql as $$
declare
    r runs;
begin
    perform fence(p_token);
    select * into r from runs where no = p_run and planner = p_token and state in ('open', 'stopped');
    if not found then
        raise 'worker % no longer plans run %', p_token, p_run using errcode = 'PT002';
    end if;
    return r;
end $$;
