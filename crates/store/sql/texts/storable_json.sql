-- jsonb holds no NUL, so each becomes U+FFFD.
create or replace function storable_json(p_value json) returns jsonb language sql immutable as $$
    select regexp_replace(p_value::text, '(?<!\\)((?:\\\\)*)\\u0000', '\1\\ufffd', 'g')::jsonb
$$;
