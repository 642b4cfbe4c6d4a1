-- An upgrade ends every lease. A worker of version 0.1 then joins again without a look at the schema.
create or replace function refuse_old_join() returns trigger language plpgsql as $$
begin
    perform pgtrawl.refuse_old_worker();
end $$;

create or replace trigger old_worker_joins before insert on workers
for each row when (new.manners is not null) execute function refuse_old_join();
