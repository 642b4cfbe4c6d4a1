-- Opens the run of an API call. Its planner adds the first jobs.
-- The outcome is 'started' or 'repeated', with the run and its id, or one of the refusals 'differs' and 'full'.
create or replace function open_call(
    p_id uuid, p_kind text, p_fingerprint text, p_rules jsonb, p_limits jsonb, p_seeds json, p_formats jsonb,
    p_idempotency_key uuid, p_kept_ms bigint, p_max_open int, p_subscription jsonb
) returns json language plpgsql set search_path = pgtrawl as $$
declare
    r runs;
begin
    if p_kind in ('crawl', 'batch') then
        perform lock_corpus('API calls');
        update api_calls set idempotency_key = null where idempotency_key = p_idempotency_key and expires_at <= now();
        select runs.* into r from api_calls join runs on no = run where idempotency_key = p_idempotency_key;
        if found then
            return json_build_object(
                'outcome', case when r.fingerprint = p_fingerprint then 'repeated' else 'differs' end, 'id', r.id);
        elsif p_max_open <= (select count(*) from runs join api_calls on run = no
                             where state = 'open' and kind in ('crawl', 'batch')) then
            return json_build_object('outcome', 'full');
        end if;
    end if;
    insert into runs (id, corpus, fingerprint, rules, limits, is_call, release)
    values (p_id, format('API %s %s', p_kind, p_id), p_fingerprint, p_rules, p_limits, true, current_release())
    returning * into r;
    insert into seeds (run, position, name, seed)
    select r.no, ordinality - 1, value ->> 'name', value from json_array_elements(p_seeds) with ordinality;
    insert into api_calls (run, kind, formats, subscription, idempotency_key, expires_at)
    values (r.no, p_kind, p_formats, p_subscription, p_idempotency_key, now() + milliseconds(p_kept_ms));
    perform announce_call(r.no, 'started');
    perform add_task('expire-calls', 'all', null, 'null');
    return json_build_object('outcome', 'started', 'run', r.no);
end $$;
