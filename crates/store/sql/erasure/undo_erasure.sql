-- Lets later runs request a URL again, with all that was erased together with it. False if it was not erased.
create or replace function undo_erasure(p_url text) returns boolean language plpgsql set search_path = pgtrawl as $$
begin
    delete from erasures
    where request in (select request from erasures where hash = encode(uuid_send(key_of(p_url)), 'hex') and kind = 'url');
    if not found then
        return false;
    end if;
    perform apply_erasures();
    -- A commit or a ZIP file still names the body that was deleted, so it must be read again.
    perform distrust_pages(max(no), null) from runs group by corpus;
    return true;
end $$;
