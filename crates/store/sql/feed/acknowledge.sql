-- Moves a consumer's position to the run that its batch was read from. Null, which is all that an empty batch can give,
-- moves nothing, and registers a new consumer.
create or replace function acknowledge(p_corpus text, p_consumer text, p_run_id uuid) returns void language plpgsql
security definer set search_path = pgtrawl, pg_temp as $$
declare
    v_run int := (select run from publications where id = p_run_id and corpus = p_corpus and has_texts);
begin
    if p_run_id is null then
        insert into positions (corpus, consumer)
        select p_corpus, p_consumer where exists (select from publications where corpus = p_corpus and has_texts)
        on conflict do nothing;
        return;
    elsif v_run is null then
        raise 'the feed of the corpus % was never read from a run %; give the run_id of the batch''s rows',
              quote_nullable(p_corpus), p_run_id using errcode = 'PT010';
    elsif not exists (select from positions where corpus = p_corpus and consumer = p_consumer)
          and exists (select from publications where corpus = p_corpus and run > v_run and is_erasure) then
        raise 'a document was erased after % read its first batch, and no delete was kept for a consumer that was not '
              'registered; empty its index, acknowledge null to register it, and read again', quote_nullable(p_consumer)
              using errcode = 'PT010';
    end if;
    insert into positions (corpus, consumer, run, acknowledged_at) values (p_corpus, p_consumer, v_run, now())
    on conflict (corpus, consumer) do update set run = excluded.run, acknowledged_at = excluded.acknowledged_at;
    perform forget_erased_deletes(p_corpus);
end $$;
revoke execute on function acknowledge(text, text, uuid) from public;
