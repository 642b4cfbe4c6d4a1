-- The published chunks of a document, with what the index files them under. A chunk's id covers its text and headings.
create or replace function searchable_chunks(p_corpus text, p_document uuid)
returns table (id text, "position" int, labels jsonb, language text, stamp uuid) language sql stable as $$
    select c.id, c.position, c.labels, t.metadata ->> 'language',
           left(encode(sha256(convert_to(row(t.title, t.metadata -> 'language', c.labels, c.tokens)::text, 'UTF8')), 'hex'),
                32)::uuid
    from (select title, metadata from pgtrawl.published_texts where corpus = p_corpus and key = p_document limit 1) t,
         pgtrawl.published_chunks c
    where c.corpus = p_corpus and c.document = p_document and c.text is not null
$$;
