-- The trigger that lets a chart show the cap that held at the time.
create or replace function keep_past_limits() returns trigger language plpgsql as $$
begin
    insert into pgtrawl.past_limits (run, limits) values (old.no, old.limits) on conflict do nothing;
    return null;
end $$;
