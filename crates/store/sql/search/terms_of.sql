-- The terms under which a word is found, each with the piece of the word that it stands for. Documents and queries
-- both pass through here.
--
--   Restoring       restor
--   --mem-per-cpu   mem-per-cpu, mem, per, cpu
--   東京都           東京, 京都, and each character, which only a query of one character asks for
create or replace function terms_of(p_word text, p_stemmer regdictionary, p_is_query boolean)
returns table (term text, piece text) language plpgsql immutable rows 2 as $$
declare
    -- Thai, Lao, Khmer, kana, Han and Hangul, whose words are not set off by spaces, or carry particles.
    c_unspaced constant text := '\u0e01-\u0eff\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3'
                                '\U00020000-\U0003134f';
    -- The letters, marks and digits of other scripts. A class such as \w would depend on the locale.
    c_spaced constant text := '0-9a-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0609\u0620-\u06d3\u06d5-\u0963\u0966-\u0dff'
                              '\u0f40-\u177f\u1e00-\u1fff';
    -- Longer words are encoded data.
    c_max_bytes constant int := 128;
    v_names text[] := array[p_word];
    v_name text;
    v_run text;
    v_previous text;
begin
    if octet_length(p_word) > length(p_word) then
        p_word := lower(normalize(p_word, nfkc) collate pgtrawl.any_script);
        v_names := regexp_split_to_array(p_word collate "C", '[^-_.+#' || c_spaced || ']+');
        foreach v_run in array regexp_split_to_array(p_word collate "C", '[^' || c_unspaced || ']+') loop
            v_previous := null;
            foreach piece in array string_to_array(v_run, null) loop
                if not p_is_query or piece = v_run then
                    term := piece;
                    return next;
                end if;
                term := v_previous || piece;
                v_previous := piece;
                piece := term;
                continue when term is null;
                return next;
            end loop;
        end loop;
    end if;
    foreach v_name in array v_names loop
        v_name := rtrim(ltrim(v_name, '.#'), '.-');
        v_run := translate(v_name, '-_.+#', '     ');
        -- A name with marks is also kept whole. Without that, `--all` would be a stop word and `c++` a letter.
        if v_run <> v_name and btrim(v_run) <> '' and octet_length(v_name) <= c_max_bytes then
            piece := v_name;
            term := case when strpos(ltrim(v_run), ' ') > 0 then ltrim(v_name, '-') else v_name end;
            return next;
        end if;
        foreach piece in array string_to_array(v_run, ' ') loop
            continue when octet_length(piece) not between 1 and c_max_bytes;
            term := (ts_lexize(p_stemmer, piece))[1];
            continue when term is null;
            return next;
        end loop;
    end loop;
end $$;
