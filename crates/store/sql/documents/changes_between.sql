-- How the documents of the run r differ from those of an earlier one.
--
-- A document has changed if its bytes, text, metadata or labels have. Whether other bytes give another text is left open.
create or replace function changes_between(r runs, base runs)
returns table (key uuid, url text, change text, text_changed boolean, cause text, evidence text) language sql stable
set search_path = pgtrawl set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    select changed, coalesce(later.url, earlier.url),
           case when earlier.url is null then 'added' when later.url is null then 'removed' else 'changed' end,
           case when earlier.url is null or later.url is null then true
                when later.sha256 = earlier.sha256 then coalesce(t.has_other_text, false) end,
           removal.cause, removal.evidence
    from changed_keys(r.corpus, r.no, base.no) changed
    left join lateral document_at(r.corpus, r.no, changed) later on not later.is_left_out
    left join lateral document_at(r.corpus, base.no, changed) earlier on not earlier.is_left_out
    left join lateral (
        select (n.title, n.text_sha256) <> (e.title, e.text_sha256) as has_other_text,
               n.metadata <> e.metadata as has_other_metadata
        from conversions n, conversions e
        where later.sha256 = earlier.sha256 and n.key = later.conversion and e.key = earlier.conversion
          and r.text_settings is not null and base.text_settings is not null
        limit 1) t on true
    -- Against an older base, a removal has the cause that the last run to make it gave.
    left join lateral (
        select made.cause, made.evidence
        from runs remover, lateral (select * from run_changes c
                                    where c.run = remover.no and c.base = remover.previous and c.key = changed limit 1) made
        where later.url is null and remover.corpus = r.corpus and remover.no > base.no and remover.no <= r.no
          and remover.state = 'published' and made.cause is not null
        order by remover.no desc limit 1) removal on true
    where (later.sha256, later.labels, later.metadata::text)
              is distinct from (earlier.sha256, earlier.labels, earlier.metadata::text)
       or t.has_other_text or t.has_other_metadata
$$;
