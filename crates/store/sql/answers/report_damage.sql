-- Fails a run that met a damaged body, or a damaged answer for p_url. A 304 would carry the damage into every later
-- run, so the corpus's answers that are affected count as too old to confirm.
create or replace function report_damage(p_token bigint, p_run int, p_body bytea, p_url text, p_reason text)
returns void language plpgsql set search_path = pgtrawl set jit = off as $$
declare
    v_corpus text := (select corpus from runs where no = p_run);
begin
    if p_token is not null then
        perform planned_run(p_token, p_run);
    end if;
    perform end_run(p_run, 'failed', p_reason, 'damaged-data');
    -- A body is never overwritten.
    delete from bodies where sha256 = p_body;
    update answers set downloaded_at = '-infinity'
    where run in (select no from runs where corpus = v_corpus) and ordinal > 0 and reply is not null
      and (url = p_url or exists (
          select from jsonb_path_query(jsonb_build_array(reply -> 'parts', reply -> 'body' -> 'sha256'), '$[*][*]') named
          where not exists (select from bodies where sha256 = decode(named #>> '{}', 'hex')) and named <> 'null'));
    update runs set owes_files = false where no = p_run;
end $$;
