-- Lets documents of the previous run go on in this one, with their seeds.
create or replace function keep_documents(r runs, p_keys uuid[]) returns void language plpgsql as $$
begin
    if cardinality(p_keys) = 0 then
        return;
    end if;
    perform put_documents(r, array(select d from unnest(p_keys) kept, lateral document_at(r.corpus, r.previous, kept) d));
    insert into seeds (run, position, name, host, seed, is_kept)
    select r.no, (select max(position) from seeds where run = r.no) + row_number() over (order by earlier.position),
           earlier.name, earlier.host, earlier.seed, true
    from (select distinct d.seed as name from unnest(p_keys) kept, lateral document_at(r.corpus, r.previous, kept) d) needed
    cross join lateral seed_position(r.previous, needed.name) s
    join seeds earlier on earlier.run = r.previous and earlier.position = s.place
    where not exists (select from seed_position(r.no, needed.name));
end $$;
