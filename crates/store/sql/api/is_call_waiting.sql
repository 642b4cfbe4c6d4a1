-- Whether another run's API call has a job for q's host, and no slot there. 'api' is the shard of calls.
create or replace function is_call_waiting(q queues) returns boolean language plpgsql stable as $$
begin
    return exists (
        select from queues rival
        where host = q.host and run <> q.run and shard = 'api' and ready_at is not null
          and not exists (select from leases where host = q.host and run = rival.run)
          and exists (select from jobs where queue = rival.id and holder is null and coalesce(due_at <= now(), true)));
end $$;
