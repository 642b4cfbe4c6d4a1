-- A 304 would carry damage into every later run. So those answers of p_run's corpus that are for p_url, or name a body
-- that is missing, count as too old to confirm.
create or replace function distrust_answers(p_run int, p_url text) returns void language sql
set search_path = pgtrawl set jit = off as $$
    update answers set downloaded_at = '-infinity'
    where run in (select no from runs where corpus = (select corpus from runs where no = p_run))
      and ordinal > 0 and reply is not null
      and (url = p_url or exists (
          select from jsonb_array_elements_text(coalesce(reply -> 'parts', '[]')
                                                || coalesce(reply -> 'body' -> 'sha256', '[]')) named
          where (select true from bodies where sha256 = decode(named, 'hex')) is null))
$$;
