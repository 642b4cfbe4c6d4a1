-- What is erased has changed, and with it what the same answers give. So unfinished runs are walked again, and those that
-- were verified are not verified once more.
create or replace function apply_erasures() returns void language plpgsql as $$
begin
    perform walk_again(no) from (select no from runs where state in ('open', 'stopped') order by no) unfinished;
    update runs set is_amended = true where state in ('published', 'held') and not is_amended;
end $$;
