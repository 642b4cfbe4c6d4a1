-- Every corpus that has a run or a schedule, with its last publication and its next run.
create or replace function corpus_activity() returns json language sql stable set search_path = pgtrawl as $$
    select coalesce(json_agg(c order by corpus), '[]') from (
        select corpus, r.published_at, round(extract(epoch from now() - r.published_at), 3) as published_age_s,
               coalesce(calls, 0) as failing_webhooks,
               schedule, cadence, scheduled_at, next_run_at, last_run_id, last_run_state, problem
        from (select corpus, max(ended_at) filter (where state = 'published') as published_at
              from runs where not is_call group by 1) r
        full join schedules using (corpus)
        left join (select corpus, cadence, scheduled_at from timetables) t using (corpus)
        left join (select payload ->> 'corpus' as corpus, count(*) as calls
                   from tasks where kind = 'webhook' and attempts > 0 group by 1) w using (corpus)) c
$$;
