-- The key of a document's URL, as `Key::of` computes it.
create or replace function key_of(p_url text) returns uuid language sql stable as $$
    select encode(substring(sha256(convert_to(p_url, 'UTF8')) for 16), 'hex')::uuid
$$;
