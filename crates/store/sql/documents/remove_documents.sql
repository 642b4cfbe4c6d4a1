-- Takes documents out of an unpublished run. The caller holds the log.
create or replace function remove_documents(r runs, p_keys uuid[]) returns void language plpgsql
set enable_seqscan = off set jit = off as $$
begin
    delete from document_versions where key = any (p_keys) and since = r.no;
    update document_versions d set until = r.no
    from unnest(p_keys) wanted, lateral document_at(r.corpus, r.no, wanted) base
    where d.key = base.key and d.since = base.since;
end $$;
