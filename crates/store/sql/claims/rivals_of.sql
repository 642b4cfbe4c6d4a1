-- How many queues of other runs are due a slot of this host before q is: their runs hold fewer, or as many and have
-- waited longer. Their workers may serve no other run, so they get only `turn_timeout` to come for it.
create or replace function rivals_of(q queues) returns int language plpgsql stable as $$
begin
    return (select count(*) from queues rival
            where host = q.host and run <> q.run and now() - ready_at between '0' and turn_timeout()
              and ((select count(*) from leases where host = q.host and run = rival.run), ready_at)
                  < ((select count(*) from leases where host = q.host and run = q.run), q.ready_at));
end $$;
