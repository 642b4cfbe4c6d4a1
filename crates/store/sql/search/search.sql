-- The chunks that best match a query in plain words, the best first, among the documents that have all of `labels`.
create or replace function search(corpus text, query text, labels jsonb default '{}', max_hits int default 10)
returns table (id text, url text, "position" int, text text, tokens int, headings text[], link text, corpus text,
               run_id uuid, labels jsonb, title text, embed_text text, embed_sha256 text, score real)
language sql stable security definer set search_path = pgtrawl, pg_temp set jit = off as $$
    select c.id, c.url, c.position, c.text, c.tokens, c.headings, c.link, c.corpus,
           (select p.id from publications p where p.corpus = search.corpus order by run desc limit 1), c.labels,
           coalesce(nullif(c.title, ''), (select title from published_texts t where t.corpus = c.corpus and key = c.document)),
           c.embed_text, encode(c.embed_sha256, 'hex'), hit.score
    from rank_chunks(search.corpus, query, search.labels, max_hits) hit,
         lateral (select * from published_chunks p
                  where p.corpus = search.corpus and p.document = hit.document and p.id = hit.id limit 1) c
    order by hit.place
$$;
-- It runs with its owner's rights, so that a reader's role needs a grant on it and on no private table.
revoke execute on function search(text, text, jsonb, int) from public;
