-- The hashes by which an erasure knows a page's text again: with its menus, and without.
create or replace function text_hashes(p_reply text) returns text[] language sql immutable as $$
    select array[p_reply::json #>> '{reading,text}', p_reply::json #>> '{reading,own_text}']
$$;
