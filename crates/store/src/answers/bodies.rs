//! Bodies, stored once by their hash.

use pgtrawl_model::{BodyRef, CorruptBody, Digest, PackedBody};
use tokio_postgres::Row;

use crate::connection::Joined;
use crate::{Store, StoreError};

/// The parameters of `store_bodies`.
pub(crate) struct BodyColumns<'a> {
    pub(crate) hashes: Vec<&'a [u8]>,
    pub(crate) starts: Vec<i32>,
    pub(crate) bytes: Joined<'a>,
}

impl<'a> BodyColumns<'a> {
    /// `bodies` are as [`distinct`] gives them.
    pub(crate) fn new(bodies: &[&'a PackedBody]) -> Self {
        let mut starts = vec![1];
        for (at, body) in bodies.iter().enumerate() {
            starts.push(i32::saturating_add(starts[at], body.zstd.len().try_into().unwrap_or(i32::MAX)));
        }
        let (hashes, bytes) = bodies.iter().map(|body| (&body.id.sha256.0[..], &body.zstd[..])).unzip();
        Self { hashes, starts, bytes: Joined(bytes) }
    }
}

/// Sorted, so that no two transactions can wait for each other.
pub(crate) fn distinct<'a>(bodies: impl Iterator<Item = &'a PackedBody>) -> Vec<&'a PackedBody> {
    let mut bodies: Vec<&PackedBody> = bodies.collect();
    bodies.sort_unstable_by_key(|body| body.id.sha256);
    bodies.dedup_by_key(|body| body.id.sha256);
    bodies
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
}
