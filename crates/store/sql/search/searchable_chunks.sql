-- The published chunks of a document, with what the index files them under.
create or replace function searchable_chunks(p_corpus text, p_document uuid)
returns table (id text, "position" int, labels jsonb, language text, stamp uuid) language sql stable as $$
    select c.id, c.position, c.labels, t.metadata ->> 'language',
           pgtrawl.key_of(row(c.embed_sha256, c.tokens, c.labels, t.title, t.metadata -> 'language')::text)
    from (select title, metadata from pgtrawl.published_texts where corpus = p_corpus and key = p_document limit 1) t,
         pgtrawl.published_chunks c
    where c.corpus = p_corpus and c.document = p_document and c.text is not null
$$;
