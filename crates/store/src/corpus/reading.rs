//! The published corpus as its readers see it: listed, searched, and chunk by chunk. Nothing here writes.

use pgtrawl_model::{Key, Labels};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio_postgres::types::Json;

use crate::connection::{Param, json, uuid_of};
use crate::{Store, StoreError};

/// A document in a listing. What comes of its text is None where the corpus keeps none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ListedDocument {
    pub url: String,
    pub title: Option<String>,
    /// The line of its source.
    pub seed: String,
    pub labels: Labels,
    /// As it was served.
    pub bytes: u64,
    pub chunks: Option<u64>,
    pub text_bytes: Option<u64>,
    /// As it declares it.
    pub language: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PublishedChunk {
    pub url: String,
    pub link: String,
    pub position: u32,
    pub headings: Vec<String>,
    pub text: String,
    pub tokens: u32,
}

/// A row of `pgtrawl.search`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hit {
    pub score: f64,
    pub title: String,
    #[serde(flatten)]
    pub chunk: PublishedChunk,
    /// The words of its text that the query found, in lower case, if they were asked for.
    #[serde(skip_serializing)]
    pub words: Vec<String>,
    #[serde(flatten)]
    other_columns: Map<String, Value>,
}

/// A URL that the published run found and made no document of.
#[derive(Debug, Deserialize)]
pub struct LeftOutUrl {
    pub url: String,
    pub cause: String,
    /// The line of the first source that led to it. Version 0.2 did not note that.
    pub seed: Option<String>,
}

impl Store {
    /// Up to `limit` documents that have all of `labels`, and whose URL sorts bytewise after `after`.
    pub async fn list_documents(
        &self,
        corpus: &str,
        seed: Option<&str>,
        labels: &Labels,
        after: &str,
        limit: u16,
    ) -> Result<Vec<ListedDocument>, StoreError> {
        let sql = "select to_json(d) from pgtrawl.list_documents($1, $2, $3::jsonb, $4, $5) d";
        self.objects(sql, &[&corpus, &seed, &json(labels), &after, &i32::from(limit)]).await
    }

    /// Finding each hit's words costs as much as indexing it did, so only `with_words` does that.
    pub async fn search(
        &self,
        corpus: &str,
        query: &str,
        labels: &Labels,
        limit: u16,
        with_words: bool,
    ) -> Result<Vec<Hit>, StoreError> {
        let sql = "select to_jsonb(hit) || jsonb_build_object('words', case when not $5 then '{}' else
                       pgtrawl.matching_words(text, $2, (
                           select t.metadata ->> 'language' from pgtrawl.published_texts t
                           where t.corpus = $1 and t.key = pgtrawl.key_of(hit.url))) end)
                   from pgtrawl.search($1, $2, $3::jsonb, $4) hit";
        self.objects(sql, &[&corpus, &query, &json(labels), &i32::from(limit), &with_words]).await
    }

    /// Up to `limit` chunks of a document, from the position `first` on.
    pub async fn published_chunks(
        &self,
        corpus: &str,
        url: &str,
        first: u32,
        limit: u16,
    ) -> Result<Vec<PublishedChunk>, StoreError> {
        let sql = "select to_json(c) from (
                       select url, link, position, headings, text, tokens from pgtrawl.published_chunks
                       where corpus = $1 and document = $2 and position >= $3 order by position limit $4) c";
        self.objects(sql, &[&corpus, &uuid_of(Key::of(url)), &i64::from(first), &i32::from(limit)]).await
    }

    /// In bytewise order.
    pub async fn left_out_urls(&self, corpus: &str) -> Result<Vec<LeftOutUrl>, StoreError> {
        let sql = r#"select json_build_object('url', url, 'cause', cause, 'seed', seed) from pgtrawl.left_out
                     where corpus = $1 order by url collate "C" "#;
        self.objects(sql, &[&corpus]).await
    }

    async fn objects<T: DeserializeOwned>(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<T>, StoreError> {
        self.rows(sql, params).await?.iter().map(|row| Ok(row.try_get::<_, Json<T>>(0)?.0)).collect()
    }
}
