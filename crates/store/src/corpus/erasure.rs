//! Erasing documents for good, in every corpus of the database.

use std::collections::BTreeSet;

use pgtrawl_model::{BodyRef, Digest, Erasures, Key, SourceKind};
use serde::Deserialize;

use crate::connection::{keys_in, uuid_of};
use crate::{Store, StoreError};

/// A stored version that an erasure covers.
#[derive(Debug, Deserialize)]
pub struct ErasedVersion {
    pub corpus: String,
    pub url: String,
    pub aliases: Vec<String>,
    #[serde(flatten)]
    pub body: BodyRef,
    pub content_type: String,
    pub source: SourceKind,
    /// It is of the document that was named, and does not merely have the same bytes.
    pub is_named: bool,
    /// It belongs to a call of the API.
    pub is_call: bool,
    pub is_judged: bool,
}

/// All that goes with one URL.
#[derive(Debug, Default)]
pub struct NewErasure {
    pub url: String,
    pub corpora: BTreeSet<String>,
    /// Its own, its aliases', and those of the requests that it alone was made from.
    pub urls: BTreeSet<String>,
    pub bodies: BTreeSet<Digest>,
    pub texts: BTreeSet<u64>,
}

impl Store {
    pub async fn erasure_scope(&self, url: &str) -> Result<Vec<ErasedVersion>, StoreError> {
        self.parsed("select pgtrawl.erasure_scope($1)", &[&url]).await
    }

    pub async fn erase(&self, new: &NewErasure) -> Result<(), StoreError> {
        let [corpora, urls] = [&new.corpora, &new.urls].map(|names| Vec::from_iter(names.iter().map(String::as_str)));
        let bodies = Vec::from_iter(new.bodies.iter().map(|body| &body.0[..]));
        let texts = Vec::from_iter(new.texts.iter().map(|hash| Some(hash.to_string())));
        let request = uuid_of(Key::of(&new.url));
        self.rows("select pgtrawl.erase($1, $2, $3, $4, $5)", &[&request, &corpora, &urls, &bodies, &texts])
            .await
            .map(drop)
    }

    /// False if `url` was not erased.
    pub async fn undo_erasure(&self, url: &str) -> Result<bool, StoreError> {
        self.value("select pgtrawl.undo_erasure($1)", &[&url]).await
    }

    pub async fn erasures(&self) -> Result<Erasures, StoreError> {
        let sql = "select coalesce(string_agg(decode(hash, 'hex'), '') filter (where kind = 'url'), ''),
                          coalesce(string_agg(decode(hash, 'hex'), '') filter (where kind = 'bytes'), ''),
                          coalesce(array_agg(hash) filter (where kind = 'text'), '{}')
                   from pgtrawl.erasures";
        let mut erasures = Erasures::default();
        for row in self.rows(sql, &[]).await? {
            erasures.urls.extend(keys_in(row.try_get(0)?));
            erasures.bodies.extend(keys_in(row.try_get(1)?));
            erasures
                .texts
                .extend(row.try_get::<_, Vec<&str>>(2)?.into_iter().filter_map(|hash| hash.parse::<u64>().ok()));
        }
        Ok(erasures)
    }
}
