-- Merges p_notes into the payload of a task that this worker holds. It got this far, so its losses are forgiven.
create or replace function amend_task(p_token bigint, p_id bigint, p_notes jsonb) returns void language plpgsql
set search_path = pgtrawl set enable_seqscan = off set jit = off as $$
begin
    perform fence(p_token);
    update tasks set payload = payload || p_notes, losses = 0 where id = p_id and holder = p_token;
end $$;
