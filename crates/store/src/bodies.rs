//! Bodies, and their conversions to text.

use pgtrawl_model::{BodyRef, CorruptBody, Digest, Key, PackedBody};
use tokio_postgres::Row;
use uuid::Uuid;

use crate::connection::uuid_of;
use crate::{Store, StoreError};

/// Hashes and contents for `store_bodies`, sorted so that no two transactions can wait for each other.
pub(crate) fn body_columns<'a>(bodies: impl Iterator<Item = &'a PackedBody>) -> (Vec<&'a [u8]>, Vec<&'a [u8]>) {
    let mut bodies: Vec<&PackedBody> = bodies.collect();
    bodies.sort_unstable_by_key(|body| body.id.sha256);
    bodies.dedup_by_key(|body| body.id.sha256);
    bodies.iter().map(|body| (&body.id.sha256.0[..], &body.zstd[..])).unzip()
}

pub(crate) fn digest_at(row: &Row, column: usize) -> Result<Digest, StoreError> {
    let bytes: &[u8] = row.try_get(column)?;
    Ok(Digest(bytes.try_into().map_err(|_| CorruptBody(Digest::of(bytes)))?))
}

impl Store {
    /// These bodies, in this order.
    pub async fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, StoreError> {
        let hashes: Vec<&[u8]> = ids.iter().map(|id| &id.sha256.0[..]).collect();
        let sql = "select (select zstd from pgtrawl.bodies where sha256 = wanted) from unnest($1) wanted";
        let body = |(row, id): (Row, &BodyRef)| {
            Ok(PackedBody { id: *id, zstd: row.try_get::<_, Option<Vec<u8>>>(0)?.ok_or(CorruptBody(id.sha256))? })
        };
        self.rows(sql, &[&hashes]).await?.into_iter().zip(ids).map(body).collect()
    }

    /// One body's bytes.
    pub async fn body(&self, id: BodyRef) -> Result<Vec<u8>, StoreError> {
        Ok(self.bodies(&[id]).await?.first().ok_or(CorruptBody(id.sha256))?.unpack()?)
    }

    /// The kept conversions of these bodies and variants, in this order.
    pub async fn texts(&self, keys: &[(Digest, Key)]) -> Result<Vec<Option<PackedBody>>, StoreError> {
        let (bodies, variants): (Vec<&[u8]>, Vec<Uuid>) =
            keys.iter().map(|(body, variant)| (&body.0[..], uuid_of(*variant))).unzip();
        let sql = "select t.sha256, t.bytes, t.zstd from unnest($1, $2) wanted (body, variant)
                   left join lateral (select * from pgtrawl.texts
                                      where body = wanted.body and variant = wanted.variant limit 1) t on true";
        let text = |row: &Row| {
            let Some(zstd) = row.try_get(2)? else { return Ok(None) };
            let id = BodyRef { sha256: digest_at(row, 0)?, bytes: row.try_get::<_, i64>(1)?.cast_unsigned() };
            Ok(Some(PackedBody { id, zstd }))
        };
        self.rows(sql, &[&bodies, &variants]).await?.iter().map(text).collect()
    }

    /// Keeps conversions until their bodies are pruned.
    pub async fn keep_texts(&self, texts: &[((Digest, Key), &PackedBody)]) -> Result<(), StoreError> {
        let bodies: Vec<&[u8]> = texts.iter().map(|((body, _), _)| &body.0[..]).collect();
        let variants: Vec<Uuid> = texts.iter().map(|((_, variant), _)| uuid_of(*variant)).collect();
        let hashes: Vec<&[u8]> = texts.iter().map(|(_, text)| &text.id.sha256.0[..]).collect();
        let sizes: Vec<i64> = texts.iter().map(|(_, text)| text.id.bytes.cast_signed()).collect();
        let contents: Vec<&[u8]> = texts.iter().map(|(_, text)| &text.zstd[..]).collect();
        let sql =
            "insert into pgtrawl.texts select * from unnest($1, $2, $3, $4, $5) order by 1, 2 on conflict do nothing";
        self.rows(sql, &[&bodies, &variants, &hashes, &sizes, &contents]).await.map(drop)
    }
}
