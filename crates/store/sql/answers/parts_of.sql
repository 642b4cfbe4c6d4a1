-- The further bodies that a reply names, such as the files of a commit.
create or replace function parts_of(p_reply text) returns bytea[] language sql immutable as $$
    select array(select decode(part, 'hex') from json_array_elements_text(p_reply::json -> 'parts') part)
$$;
