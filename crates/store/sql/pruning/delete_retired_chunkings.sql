-- Deletes the chunks and tokenizers that only these pruned runs were cut with.
create or replace function delete_retired_chunkings(p_pruned runs[]) returns void language plpgsql as $$
declare
    v_recipes uuid[] := array(select chunk_recipe from unnest(p_pruned) where chunk_recipe is not null
                              except select chunk_recipe from runs);
begin
    if v_recipes <> '{}' then
        delete from chunkings where recipe = any (v_recipes);
    end if;
    delete from tokenizers where encode(sha256, 'hex') in (
        select text_settings #>> '{tokenizer,sha256}' from unnest(p_pruned)
        except select text_settings #>> '{tokenizer,sha256}' from runs
        except select settings #>> '{tokenizer,sha256}' from text_settings);
end $$;
