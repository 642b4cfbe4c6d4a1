-- Deletes all that is stored of p_urls and of documents with p_bodies, in every corpus, and keeps them and p_texts out of
-- later runs. p_corpora are those that have any of it.
create or replace function erase(p_request uuid, p_corpora text[], p_urls text[], p_bodies bytea[], p_texts text[])
returns void language plpgsql set search_path = pgtrawl set jit = off as $$
declare
    c_keys constant uuid[] := array(select key_of(url) from unnest(p_urls) url);
    v_gone document_versions[];
    v_bodies bytea[];
    v_corpus text;
    v_url text;
begin
    perform lock_corpus(corpus) from (select unnest(p_corpora) union select corpus from runs where state in ('open', 'stopped')
                                      order by 1) locked (corpus);
    perform pg_advisory_xact_lock(lock_class('bodies'), 0);
    insert into erasures
    select encode(uuid_send(key), 'hex'), 'url', p_request from unnest(c_keys) key
    union select encode(substring(body for 16), 'hex'), 'bytes', p_request from unnest(p_bodies) body
    union select hash, 'text', p_request from unnest(p_texts) hash
    on conflict do nothing;
    perform apply_erasures();

    with gone as (delete from document_versions v where key = any (c_keys) or sha256 = any (p_bodies) returning v)
    select coalesce(array_agg(v), '{}') into v_gone from gone;
    update tallies t set documents = documents - lost.count
    from (select r.no, count(*) from unnest(v_gone) d
          join runs r on r.corpus = d.corpus and r.no >= d.since and (d.until is null or r.no < d.until)
          where not d.is_left_out and (r.is_walked or r.state = 'published') group by r.no) lost
    where t.run = lost.no and t.documents >= lost.count;
    with gone as (delete from page_versions where url = any (p_urls) returning body)
    select array(select body from gone where body is not null union select sha256 from unnest(v_gone)) into v_bodies;

    delete from answers where url = any (p_urls);
    delete from jobs where url = any (p_urls);
    delete from tasks where kind = 'convert' and payload ?| p_urls;
    delete from omissions where key = any (c_keys || array(select key from unnest(v_gone)));
    delete from run_changes c using runs r
    where r.no = c.run and (c.key = any (c_keys) or (r.corpus, c.key) in (select corpus, key from unnest(v_gone)));
    delete from run_failures where key = any (c_keys);
    delete from clocks where name = any (p_urls);
    -- They name the pages that are suspect, and no longer hold for runs that are amended.
    delete from itineraries;
    for v_url in select url from unnest(p_urls) url order by length(url) desc loop
        update run_events set message = replace(message, v_url, '(erased)') where strpos(message, v_url) > 0;
        update run_changes set evidence = replace(evidence, v_url, '(erased)') where strpos(evidence, v_url) > 0;
    end loop;
    -- A refresh stays one, even of nothing.
    update runs set rules = jsonb_set(rules, '{refreshed}', (rules -> 'refreshed') - p_urls || '"(erased)"')
    where rules -> 'refreshed' ?| p_urls;

    for v_corpus in select distinct corpus from unnest(v_gone) loop
        perform publish_erasure(v_corpus, array(
            select key from published_texts t
            where corpus = v_corpus and key in (select key from unnest(v_gone)) and conversion is not null
              and not exists (select from document_at(v_corpus, published_run(v_corpus), t.key))));
    end loop;
    perform forget_erased_deletes(corpus) from unnest(p_corpora) corpus;
    perform purge_erased(null);
    perform delete_unused(v_bodies, array(select conversion from unnest(v_gone) where conversion is not null), 0);
end $$;
