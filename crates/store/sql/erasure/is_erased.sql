-- p_hash is the key of a URL, or the hash of a body.
create or replace function is_erased(p_kind text, p_hash bytea) returns boolean language sql stable as $$
    select exists (select from pgtrawl.erasures where hash = encode(substring(p_hash for 16), 'hex') and kind = p_kind)
$$;
