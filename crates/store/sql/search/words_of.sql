-- A text cut at spaces and at ASCII punctuation, other than what names such as `--mem-per-cpu` and `c++` hold. This
-- passes over every byte of a corpus, so it leaves the rest to `terms_of`, which sees each distinct word once.
create or replace function words_of(p_text text) returns text[] language plpgsql immutable as $$
declare
    c_separators constant text[] := string_to_array(E'\n\r\t!"$%&''()*,/:;<=>?@[]^`{|}~', null) || '. '::text;
    -- Markdown's escapes go, so that `ERR\_42` is one word.
    v_text text collate "C" := replace(lower(p_text collate "C"), '\_', '_');
    v_separator text;
begin
    -- A regular expression, or `translate`, takes several times as long.
    foreach v_separator in array c_separators || '\'::text loop
        v_text := replace(v_text, v_separator, ' ');
    end loop;
    return array_remove(string_to_array(v_text, ' '), '');
end $$;
