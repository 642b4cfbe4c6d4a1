-- What a worker of version 0.1 is told, in the words that it uses itself for a newer schema.
create or replace function refuse_old_worker() returns void language plpgsql as $$
begin
    raise 'the database has schema version %, and this pgtrawl knows only 6; upgrade pgtrawl',
        (select max(version) from pgtrawl.migrations);
end $$;
