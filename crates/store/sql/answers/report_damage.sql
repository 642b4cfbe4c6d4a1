-- Fails a run that met a damaged body, or a damaged answer for p_url, and has the next one download it again.
create or replace function report_damage(p_token bigint, p_run int, p_body bytea, p_url text, p_reason text)
returns void language plpgsql set search_path = pgtrawl as $$
begin
    if p_token is not null then
        perform planned_run(p_token, p_run);
    end if;
    perform end_run(p_run, 'failed', p_reason, 'damaged-data');
    -- A body is never overwritten.
    delete from bodies where sha256 = p_body;
    perform distrust_pages(p_run, p_url);
    update runs set owes_files = false where no = p_run;
end $$;
