-- Whether these seeds share no host with a run that has documents. What is on disk has no host, and goes by its line
-- without a branch.
create or replace function is_unrelated(p_run int, p_seeds json) returns boolean language sql stable
set search_path = pgtrawl as $$
    select exists (select from tallies where run = p_run and documents > 0) and not exists (
        select coalesce(host, split_part(name, '/tree/', 1)) from seeds where run = p_run
        intersect select coalesce(host, split_part(name, '/tree/', 1))
        from json_to_recordset(p_seeds) as (host text, name text))
$$;
