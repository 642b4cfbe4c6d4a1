-- Leaves each page with the one version that counted in this run, and ends those that the run had no use for.
--
-- p_stand_ins are the requests for which the previous run's reply counted. p_kept are the documents that stay because their
-- source is suspect: tomorrow's outage may be of another kind, so their hosts keep the pages that led to them.
create or replace function settle_pages(r runs, p_stand_ins json, p_unread uuid[], p_kept uuid[]) returns void
language plpgsql as $$
declare
    v_hosts text[] := '{}';
    v_denied text[] := array(select name from clocks
                             where run = r.no and subject = 'denied' and is_believed and not is_inherited);
begin
    if cardinality(p_kept) > 0 then
        v_hosts := array(
            select host from page_versions
            where corpus = r.corpus and since <= r.previous and until is null and key_of(url) in (select unnest(p_kept))
            union
            select s.host from seeds s
            where s.run = r.no and s.host is not null and s.name in (
                select d.seed from unnest(p_kept) kept, lateral document_at(r.corpus, r.no, kept) d));
    end if;

    insert into page_versions (key, since, downloaded_at, checked_at, is_stand_in, has_parts, corpus, host, url, error,
                               failure, lastmod, body, reply, links)
    select s.key, r.no, base.downloaded_at, base.checked_at, true, coalesce(base.has_parts, false), r.corpus, s.host, s.url,
           s.reason, 'skipped', base.lastmod, base.body, base.reply, base.links
    from (select * from json_to_recordset(p_stand_ins) as (key uuid, other_key uuid, host text, url text, reason text)
          union all
          select own.key, a.other_key, own.host, own.url, 'its source is suspect'
          from page_versions own, lateral final_answer(r.no, own.key) a
          where v_hosts <> '{}' and own.corpus = r.corpus and own.since = r.no and own.host = any (v_hosts)
            and not a.is_robots_txt and (own.reply is null or key_of(own.url) in (select unnest(p_kept)))
            and (select reply is not null from page_at(r.corpus, r.previous, own.key, a.other_key))) s
    left join lateral page_at(r.corpus, r.previous, s.key, s.other_key) base on true
    where (base.key, base.is_stand_in, base.error) is distinct from (s.key, true, s.reason)
       or exists (select from own_page(r.no, s.key))
    on conflict do nothing;

    -- A denied page's reply was kept only for its links, which count until the grace ends.
    if v_denied <> '{}' then
        insert into page_versions (key, since, is_stand_in, has_parts, corpus, host, url, error, failure)
        select distinct on (key) key, r.no, true, false, r.corpus, host, url, error, 'skipped' from page_versions
        where corpus = r.corpus and since > 0 and until is null and error is not null and url in (select unnest(v_denied))
        order by key, since desc
        on conflict (key, since, is_stand_in) do update set (body, reply, links) = (null, null, null);
    end if;

    update page_versions own set until = r.no
    from page_versions s
    where s.corpus = r.corpus and s.since = r.no and s.is_stand_in
      and (own.key, own.since, own.is_stand_in) = (s.key, r.no, false);
    if r.previous is not null then
        update page_versions p set until = r.no
        from (select key, true as is_replaced from page_versions where corpus = r.corpus and since = r.no
              union all select unnest(p_unread), false) ended,
             lateral page_at(r.corpus, r.previous, ended.key) base
        where (p.key, p.since, p.is_stand_in) = (base.key, base.since, base.is_stand_in)
          and (ended.is_replaced or base.host <> all (v_hosts));
    end if;
end $$;
