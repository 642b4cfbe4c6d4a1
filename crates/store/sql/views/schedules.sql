-- A `next_run_at` in the past waits for a worker, or for the corpus's open run.
create or replace view schedules as
select corpus, description as schedule, least(next_tick_at, triggered_at) as next_run_at, last_run_id,
       (select state from runs where id = last_run_id) as last_run_state, published_at,
       case when problem_at > coalesce(published_at, '-infinity') then problem end as problem
from timetables t,
     lateral (select max(ended_at) as published_at from runs r where r.corpus = t.corpus and state = 'published') p;
