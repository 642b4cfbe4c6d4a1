-- For each document that a run has so far, 16 bytes of key and 16 of a digest of what a walk says of it. Its planner
-- writes only what differs. `document_digest` in Rust computes the same.
--
-- A document whose text is still to be made gets no digest, so that the planner names it and the fleet converts it.
create or replace function document_digests(p_run int) returns bytea language sql stable
set search_path = pgtrawl set jit = off as $$
    select coalesce(string_agg(uuid_send(d.key) || case
        when t.keeps_text and not d.is_left_out and (d.conversion is null or t.is_upgrade) then decode(repeat('00', 16), 'hex')
        else substring(sha256(d.sha256 || convert_to(concat_ws(e'\n', d.content_type, d.source, d.seed, d.metadata), 'UTF8'))
                       for 16) end, ''), '')
    from documents_of(p_run) d,
         (select (settings -> 'text')::boolean as keeps_text, base.release is distinct from r.release as is_upgrade
          from runs r left join text_settings using (corpus) left join runs base on base.no = r.previous
          where r.no = p_run offset 0) t
$$;
