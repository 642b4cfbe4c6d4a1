-- Has a new planner walk an unpublished run from its recorded answers, because the same answers may now give another set.
create or replace function walk_again(p_run int) returns void language plpgsql set search_path = pgtrawl as $$
begin
    perform lock_log(p_run);
    perform forget_judgement(runs) from runs where no = p_run and believes_removals is not null;
    perform forget_walks(p_run);
    delete from tasks where run = p_run and kind = 'verify-call';
    update runs set is_walked = false, planner = null where no = p_run;
end $$;
