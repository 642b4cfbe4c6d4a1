-- Gives a new run the clocks of its corpus's last judged one. What a published run believed is settled.
--
-- A partial run repeats the published one, so it takes no clocks of a later run that was held and cancelled.
create or replace function inherit_clocks(r runs) returns void language plpgsql as $$
begin
    insert into clocks (run, is_inherited, subject, name, host, evidence, since, suspect_since, until, is_believed, documents)
    select r.no, true, c.subject, c.name, c.host, c.evidence, c.since, c.suspect_since, c.until, c.is_believed, c.documents
    from (select no, state from runs
          where corpus = r.corpus and believes_removals is not null and (not r.is_partial or no = r.previous)
          order by no desc limit 1) judged
    join clocks c on c.run = judged.no and not c.is_inherited
    where c.subject <> 'kept' and not (c.is_believed and judged.state = 'published');
end $$;
