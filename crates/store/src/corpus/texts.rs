//! Conversions and their chunks, and which of them a run's documents have.

use std::collections::HashMap;

use pgtrawl_model::{BodyRef, Digest, DocumentText, Key, PackedBody, TextSettings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_postgres::Row;
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::connection::{json, key_at, pairs_in, uuid_of};
use crate::{RunNo, Store, StoreError};

/// A document whose conversion gave no text tonight.
#[derive(Debug, serde::Deserialize)]
pub struct TextFault {
    pub url: String,
    /// None if the converter failed, and the text that it had stands in.
    pub reason: Option<String>,
}

impl TextFault {
    /// Whether it was converted, and gave nothing. `pgtrawl.settle_texts` has the same words.
    pub fn is_blank(&self) -> bool {
        self.reason.as_deref() == Some("nothing in it is text")
    }
}

fn uuids(keys: impl IntoIterator<Item = Key>) -> Vec<Uuid> {
    keys.into_iter().map(uuid_of).collect()
}

impl Store {
    /// What the corpus's next run derives.
    pub async fn text_settings(&self, corpus: &str) -> Result<TextSettings, StoreError> {
        let sql = "select coalesce((select settings from pgtrawl.text_settings where corpus = $1), '{}')";
        self.parsed(sql, &[&corpus]).await
    }

    /// The same for the corpus of an unfinished run.
    pub async fn text_settings_of(&self, run: RunNo) -> Result<TextSettings, StoreError> {
        let sql = "select coalesce(settings, '{}') from pgtrawl.runs left join pgtrawl.text_settings using (corpus)
                   where no = $1";
        self.parsed(sql, &[&run.0]).await
    }

    pub async fn set_text_settings(&self, corpus: &str, settings: &TextSettings) -> Result<(), StoreError> {
        let sql = "insert into pgtrawl.text_settings values ($1, $2::jsonb)
                   on conflict (corpus) do update set settings = excluded.settings";
        self.rows(sql, &[&corpus, &json(settings)]).await.map(drop)
    }

    /// Stores a `tokenizer.json`, so that no worker needs the file.
    pub async fn keep_tokenizer(&self, file: &PackedBody) -> Result<(), StoreError> {
        let sql = "insert into pgtrawl.tokenizers select * from unnest($1, $2)
                   on conflict (sha256) do update set zstd = excluded.zstd where tokenizers.zstd <> excluded.zstd";
        self.rows(sql, &[&vec![&file.id.sha256.0[..]], &vec![&file.zstd[..]]]).await.map(drop)
    }

    pub async fn tokenizer(&self, id: BodyRef) -> Result<Vec<u8>, StoreError> {
        let sql = "select coalesce((select zstd from pgtrawl.tokenizers where sha256 = decode($1, 'hex')), '')";
        let packed = PackedBody { id, zstd: self.value(sql, &[&id.sha256.to_string()]).await? };
        let lost = "the stored tokenizer is missing or damaged; give it again with --tokenizer";
        packed.unpack().map_err(|_| StoreError::Unsuitable(lost.to_owned()))
    }

    /// For each conversion, whether it is kept, and with its chunks if there is a `recipe`.
    pub async fn has_texts(&self, keys: &[Key], recipe: Option<Key>) -> Result<Vec<bool>, StoreError> {
        let keys = uuids(keys.iter().copied());
        let recipe = uuids(recipe);
        let sql = "select array(select case
                       when $2[1] is null then (select true from pgtrawl.conversions where key = wanted)
                       else (select true from pgtrawl.chunkings where conversion = wanted and recipe = $2[1])
                   end is not null from unnest($1) wanted)";
        self.value(sql, &[&keys, &recipe]).await
    }

    /// The kept conversions with these keys, in this order.
    pub async fn texts(&self, keys: &[Key]) -> Result<Vec<Option<DocumentText>>, StoreError> {
        let sql = "select to_json(c.state), c.reason, c.title, c.metadata, c.outline, c.markdown from unnest($1) wanted
                   left join lateral (select * from pgtrawl.conversions where key = wanted limit 1) c on true";
        let text = |row: &Row| {
            let Some(Json(state)) = row.try_get(0)? else { return Ok(None) };
            Ok(Some(DocumentText {
                state,
                reason: row.try_get(1)?,
                title: row.try_get(2)?,
                metadata: row.try_get::<_, Json<_>>(3)?.0,
                outline: row.try_get(4)?,
                markdown: row.try_get(5)?,
            }))
        };
        self.rows(sql, &[&uuids(keys.iter().copied())]).await?.iter().map(text).collect()
    }

    /// Keeps conversions until their bodies are pruned. A key names its content, so no token need fence this.
    pub async fn keep_texts(&self, texts: &[(Key, Digest, &DocumentText)]) -> Result<(), StoreError> {
        let head = |(key, body, text): &(Key, Digest, &DocumentText)| {
            serde_json::json!({
                "key": uuid_of(*key), "body": body, "state": text.state, "reason": text.reason, "title": text.title,
                "text_sha256": Digest::of(text.markdown.as_bytes()), "metadata": text.metadata, "outline": text.outline,
            })
        };
        let heads = json(&texts.iter().map(head).collect::<Vec<_>>());
        let markdown: Vec<&str> = texts.iter().map(|(.., text)| text.markdown.as_str()).collect();
        let sql = "insert into pgtrawl.conversions (key, body, state, reason, title, text_sha256, metadata, outline, markdown)
                   select key, decode(body, 'hex'), state, reason, title, decode(text_sha256, 'hex'), metadata, outline, markdown
                   from rows from (json_to_recordset($1::json) as (key uuid, body text, state text, reason text, title text,
                                                                   text_sha256 text, metadata jsonb, outline text),
                                   unnest($2)) t (key, body, state, reason, title, text_sha256, metadata, outline, markdown)
                   order by key on conflict do nothing";
        self.rows(sql, &[&heads, &markdown]).await.map(drop)
    }

    /// The kept chunks of these conversions, in this order.
    pub async fn chunks<T: DeserializeOwned>(
        &self,
        keys: &[Key],
        recipe: Key,
    ) -> Result<Vec<Option<Vec<T>>>, StoreError> {
        let sql = "select (select chunks::json from pgtrawl.chunkings where conversion = wanted and recipe = $2)
                   from unnest($1) wanted";
        let rows = self.rows(sql, &[&uuids(keys.iter().copied()), &uuid_of(recipe)]).await?;
        rows.iter().map(|row| Ok(row.try_get::<_, Option<Json<_>>>(0)?.map(|Json(chunks)| chunks))).collect()
    }

    pub async fn keep_chunks<T: Serialize>(&self, chunks: &[(Key, &[T])], recipe: Key) -> Result<(), StoreError> {
        let lists: Vec<String> = chunks.iter().map(|(_, chunks)| json(chunks)).collect();
        let keys = uuids(chunks.iter().map(|(key, _)| *key));
        let lists = Vec::from_iter(lists.iter().map(String::as_str));
        let sql = "insert into pgtrawl.chunkings select key, $2, chunks from unnest($1, $3) t (key, chunks)
                   order by key on conflict do nothing";
        self.rows(sql, &[&keys, &uuid_of(recipe), &lists]).await.map(drop)
    }

    /// Takes pairs of a URL's key and a conversion's. Returns the text that each has now, which may be an earlier one.
    pub async fn settle_texts(
        &self,
        run: RunNo,
        pairs: &[(Key, Option<Key>)],
    ) -> Result<HashMap<Key, Key>, StoreError> {
        let keys = uuids(pairs.iter().map(|pair| pair.0));
        let conversions: Vec<Option<Uuid>> = pairs.iter().map(|pair| pair.1.map(uuid_of)).collect();
        let rows = self.rows("select * from pgtrawl.settle_texts($1, $2, $3)", &[&run.0, &keys, &conversions]).await?;
        rows.iter().map(|row| Ok((key_at(row, 0)?, key_at(row, 1)?))).collect()
    }

    /// Notes what an unpublished run derives for its documents.
    pub async fn note_text_settings(
        &self,
        run: RunNo,
        settings: &TextSettings,
        recipe: Option<Key>,
    ) -> Result<(), StoreError> {
        let sql = "update pgtrawl.runs set text_settings = case when $2 then $3::jsonb end, chunk_recipe = $4[1]
                   where no = $1 and state in ('open', 'held') and ($2 or text_settings is not null)";
        self.rows(sql, &[&run.0, &settings.text, &json(settings), &uuids(recipe)]).await.map(drop)
    }

    /// The keys of a run's conversions, by those of its URLs. Empty for a run that keeps no text.
    pub async fn run_texts(&self, run: RunNo) -> Result<HashMap<Key, Key>, StoreError> {
        let sql = "select coalesce(string_agg(uuid_send(key) || uuid_send(conversion), ''), '') from pgtrawl.documents_of($1)";
        Ok(pairs_in(&self.value::<Vec<u8>>(sql, &[&run.0]).await?).collect())
    }

    /// The key of one document's conversion, if the run keeps text.
    pub async fn run_text(&self, run: RunNo, document: Key) -> Result<Option<Key>, StoreError> {
        let sql =
            "select (select conversion from pgtrawl.runs r, pgtrawl.document_at(r.corpus, r.no, $2) where r.no = $1)";
        let conversion: Option<Uuid> = self.value(sql, &[&run.0, &uuid_of(document)]).await?;
        Ok(conversion.map(|key| Key(key.into_bytes())))
    }

    /// How a run's chunks were cut, if it keeps any.
    pub async fn run_chunking(&self, run: RunNo) -> Result<Option<(TextSettings, Key)>, StoreError> {
        let sql = "select text_settings, chunk_recipe from pgtrawl.runs where no = $1 and chunk_recipe is not null";
        let chunking = |row: Row| Ok((row.try_get::<_, Json<_>>(0)?.0, Key(row.try_get::<_, Uuid>(1)?.into_bytes())));
        self.rows(sql, &[&run.0]).await?.pop().map(chunking).transpose()
    }

    /// By URL.
    pub async fn text_faults(&self, run: RunNo) -> Result<Vec<TextFault>, StoreError> {
        let sql = "select to_json(array(select f from (select url, text_error as reason from pgtrawl.documents_of($1)
                                                       where (is_text_stale or text_error is not null) and not is_left_out) f
                                        order by url))";
        self.parsed(sql, &[&run.0]).await
    }

    /// Keeps warnings about labels as events of the run, each once.
    pub async fn note_label_conflicts(&self, run: RunNo, warnings: &[String]) -> Result<(), StoreError> {
        if warnings.is_empty() {
            return Ok(());
        }
        let sql =
            "insert into pgtrawl.run_events (run, kind, message) select $1, 'labels', message from unnest($2) message
                   except select run, kind, message from pgtrawl.run_events where run = $1";
        self.rows(sql, &[&run.0, &Vec::from_iter(warnings.iter().map(String::as_str))]).await.map(drop)
    }

    pub async fn label_conflicts(&self, run: RunNo) -> Result<Vec<String>, StoreError> {
        let sql = "select array(select message from pgtrawl.run_events where run = $1 and kind = 'labels' order by 1)";
        self.value(sql, &[&run.0]).await
    }
}
