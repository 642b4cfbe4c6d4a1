-- What an index embeds of each chunk, and what OCR has read.

alter table published_chunks add title text, add embed_text text, add embed_sha256 bytea;

-- A chunk that was cut before is embedded as its text, until the next run cuts it anew.
update published_chunks c
set title = (select title from published_texts t where t.corpus = c.corpus and t.key = c.document),
    embed_text = text, embed_sha256 = sha256(convert_to(text, 'UTF8'))
where text is not null;

update chunkings
set chunks = (
    select coalesce(jsonb_agg(chunk || jsonb_build_object(
               'title', (select title from conversions where key = conversion), 'embed_text', chunk -> 'text',
               'embed_sha256', encode(sha256(convert_to(chunk ->> 'text', 'UTF8')), 'hex')) order by place), '[]')
    from jsonb_array_elements(chunks::jsonb) with ordinality c (chunk, place));

-- One page of a scan. Any document that has the same picture finds it, and it goes with the body that it is kept for.
create table recognitions (
    picture bytea not null,
    language text not null,
    body bytea not null references bodies on delete cascade,
    recognition text not null,
    primary key (picture, language, body)
);
create index recognitions_by_body on recognitions (body);

do $$
begin
    alter table published_chunks alter embed_text set compression lz4;
exception when feature_not_supported then
    null;
end $$;
