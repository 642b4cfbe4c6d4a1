-- The dictionary for a document's declared language, such as `de` or `pt-BR`. One that declares none is taken to be
-- English, and one for which this server has no stemmer keeps its words as they are.
create or replace function stemmer_of(p_language text) returns text language sql stable as $$
    select coalesce((select dictname::text from pg_ts_dict where dictname = name || '_stem'), 'simple')
    from jsonb_extract_path_text(
        '{"ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english",
          "es": "spanish", "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french", "ga": "irish",
          "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
          "nb": "norwegian", "ne": "nepali", "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pt": "portuguese",
          "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
          "yi": "yiddish"}',
        coalesce(substring(lower(p_language collate "C") from '^[a-z]+'), 'en')) name
$$;
