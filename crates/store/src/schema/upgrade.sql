-- Brings the schema up to date. It follows, in one transaction, a statement that puts the binary's files into the
-- setting `pgtrawl.upgrade`. Everything is looked at again under the lock, since another process may have won.

-- The one advisory key that `lock_class` leaves free.
select pg_advisory_xact_lock(x'70747700'::int, 0);
set local search_path = pgtrawl;
-- Functions are created in the order of their files' names, whichever calls which.
set local check_function_bodies = off;

do $$
declare
    c_files constant jsonb := current_setting('pgtrawl.upgrade');
    c_hash constant text := c_files ->> 'hash';
    c_release constant int[] := string_to_array(c_files ->> 'release', '.');
    v_applied int;
    v_before text[];
    v_function regprocedure;
    v_table oid;
    v_keyless oid[] := '{}';
    f record;
begin
    if not exists (select from pg_namespace where nspname = 'pgtrawl') then
        create schema pgtrawl;
    end if;
    create table if not exists migrations (version int primary key, applied_at timestamptz not null default now());
    v_applied := (select coalesce(max(version), 0) from migrations);

    -- An older binary never puts its functions back. Between two builds of one release, the older is the one whose
    -- set has been here before.
    if v_applied > jsonb_array_length(c_files -> 'migrations') then
        return;
    elsif v_applied = jsonb_array_length(c_files -> 'migrations') then
        if c_hash = (select hash from function_sets order by id desc limit 1)
           or exists (select from function_sets where release > c_release or release = c_release and hash = c_hash) then
            return;
        end if;
    end if;

    -- No worker goes on with tables or functions that it does not know. Calls that wait here find their lease expired.
    if v_applied > 0 then
        lock table workers;
        update workers set expires_at = least(expires_at, now());
    else
        -- A new database is spared the tables that later migrations drop.
        execute c_files ->> 'schema';
        v_applied := (select max(version) from migrations);
    end if;

    for f in select file ->> 'sql' as sql, version
             from jsonb_array_elements(c_files -> 'migrations') with ordinality m (file, version)
             where version > v_applied order by version
    loop
        -- Early tables had no primary key, and Postgres updates no such table in a database with logical replication.
        for v_table in select oid from pg_class c
                       where relnamespace = 'pgtrawl'::regnamespace and relkind = 'r' and relreplident = 'd'
                         and not exists (select from pg_index where indrelid = c.oid and indisprimary)
        loop
            execute format('alter table %s replica identity full', v_table::regclass);
            v_keyless := v_keyless || v_table;
        end loop;
        execute f.sql;
        insert into migrations (version) values (f.version);
    end loop;
    for v_table in select oid from pg_class where oid = any (v_keyless) loop
        execute format('alter table %s replica identity default', v_table::regclass);
    end loop;

    -- A function is replaced in place, which keeps the grants on it. One whose result or parameter names have changed
    -- cannot be, so it is moved aside until no view needs it. So is one that no file has written anew, which its `xmin`
    -- shows, since each file runs in a subtransaction.
    v_before := array(select (oid, xmin)::text from pg_proc where pronamespace = 'pgtrawl'::regnamespace);
    for f in select * from jsonb_to_recordset(c_files -> 'functions') as (name text, sql text) loop
        begin
            execute f.sql;
        exception when invalid_function_definition then
            for v_function in select oid from pg_proc where pronamespace = 'pgtrawl'::regnamespace and proname = f.name loop
                execute format('alter routine %s rename to %I', v_function, 'replaced ' || v_function::oid);
            end loop;
            execute f.sql;
        end;
    end loop;
    for v_function in select oid from pg_proc
                      where pronamespace = 'pgtrawl'::regnamespace and (oid, xmin)::text = any (v_before)
                        and proname not like 'replaced %'
    loop
        execute format('alter routine %s rename to %I', v_function, 'replaced ' || v_function::oid);
    end loop;

    -- Views are never dropped, since users' own views and grants hang on them. One that reads another comes after it.
    for f in with views as (select * from jsonb_to_recordset(c_files -> 'views') as (name text, sql text))
             select sql from views order by sql ~ (select format('(from|join) (%s)\M', string_agg(name, '|')) from views), name
    loop
        execute f.sql;
    end loop;
    for f in select string_agg(oid::regprocedure::text, ', ') as functions from pg_proc
             where pronamespace = 'pgtrawl'::regnamespace and proname like 'replaced %' having count(*) > 0
    loop
        execute 'drop routine ' || f.functions;
    end loop;

    for f in select oid::regclass as name from pg_class
             where relnamespace = 'pgtrawl'::regnamespace and relkind = 'r' and relname like 'replaced %'
    loop
        execute 'drop table ' || f.name;
    end loop;
    insert into function_sets (hash, release) values (c_hash, c_release);

    -- The code knows only today's rules, so a run that another release began is walked again from its recorded answers.
    for f in select no from runs where state in ('open', 'stopped') and release is distinct from c_release loop
        perform walk_again(f.no);
        delete from jobs where run = f.no;
        update runs set release = c_release where no = f.no;
    end loop;
end $$;
