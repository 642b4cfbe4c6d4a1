-- The schema as text that is the same on every supported Postgres, which pg_dump's is not.
with relations as (
    select oid, relname, relkind, reloptions from pg_class where relnamespace = 'pgtrawl'::regnamespace
), columns as (
    select attrelid, attnum, concat_ws(' ',
               attname, format_type(atttypid, atttypmod),
               (select 'collate ' || quote_ident(collname) from pg_collation where oid = attcollation and oid <> typcollation),
               case when attstorage <> typstorage then 'storage ' || attstorage::text end,
               case when attnotnull then 'not null' end,
               case when attidentity <> '' then 'generated as identity' end,
               'default ' || pg_get_expr(adbin, adrelid, true)) as line
    from pg_attribute join pg_type t on t.oid = atttypid left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
    where attnum > 0 and not attisdropped
), parts (section, name, text) as (
    select case relkind when 'r' then 1 else 2 end, relname::text,
           format(E'%s %s (\n    %s\n)%s;\n%s', case relkind when 'r' then 'table' else 'view' end, relname,
                  array_to_string(
                      array(select line from columns where attrelid = r.oid order by attnum)
                      || array(select pg_get_constraintdef(oid, true) from pg_constraint
                               where conrelid = r.oid and contype <> 'n' order by conname), E',\n    '),
                  ' with (' || array_to_string(reloptions, ', ') || ')',
                  (select string_agg(line || E';\n', '' order by line collate "C") from (
                       select pg_get_indexdef(indexrelid, 0, true) from pg_index
                       where indrelid = r.oid and not exists (select from pg_constraint
                                                              where conindid = indexrelid and conrelid = indrelid)
                       union all
                       select pg_get_triggerdef(oid, true) from pg_trigger where tgrelid = r.oid and not tgisinternal
                   ) attached (line)))
    from relations r where relkind in ('r', 'v')
    union all
    select 3, oid::regprocedure::text,
           format('function %s(%s) returns %s;', proname, pg_get_function_arguments(oid), pg_get_function_result(oid))
    from pg_proc where pronamespace = 'pgtrawl'::regnamespace
)
select text from parts order by section, name collate "C"
