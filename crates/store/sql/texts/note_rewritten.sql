-- Adds to a run's changes the documents whose bytes are those of p_base, but whose text or labels are not.
-- True if there were any.
create or replace function note_rewritten(p_run int, p_base int) returns boolean language plpgsql
set search_path = pgtrawl set jit = off set enable_nestloop = off as $$
begin
    perform lock_log(p_run);
    if (select count(text_settings) from runs where no in (p_run, p_base)) < 2
       and not exists (select from seed_labels(p_run) where labels <> '{}')
       and not exists (select from seed_labels(p_base) where labels <> '{}') then
        return false;
    end if;
    insert into run_changes (run, base, key, url, change, text_changed)
    select p_run, p_base, key, url, 'changed', has_other_text
    from (select d.key, d.url, s.labels <> es.labels as has_other_labels,
                 coalesce(t.conversion <> et.conversion
                          and (select row(title, text_sha256) from conversions where key = t.conversion)
                              <> (select row(title, text_sha256) from conversions where key = et.conversion),
                          false) as has_other_text
          from run_documents d
          join run_documents e on e.run = p_base and e.key = d.key and e.sha256 = d.sha256
          left join seed_labels(p_run) s on s.place = seed_of(d.rank)
          left join seed_labels(p_base) es on es.place = seed_of(e.rank)
          left join run_texts t on t.run = p_run and t.key = d.key
          left join run_texts et on et.run = p_base and et.key = d.key
          where d.run = p_run) same_bytes
    where has_other_text or has_other_labels
    on conflict do nothing;
    return found;
end $$;
