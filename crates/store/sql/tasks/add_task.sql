-- Queues a task, unless its kind has one of that name.
create or replace function add_task(p_kind text, p_name text, p_run int, p_payload jsonb, p_due_at timestamptz default now())
returns void language sql set search_path = pgtrawl as $$
    insert into tasks (kind, name, run, payload, due_at) values (p_kind, p_name, p_run, p_payload, p_due_at)
    on conflict (kind, name) do nothing
$$;
