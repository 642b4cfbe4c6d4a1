//! Sends the many bodies of one answer, such as a repository's, a few at a time. In one statement they would be in
//! memory several times over.

use pgtrawl_model::PackedBody;

use crate::answers::bodies::BodyColumns;
use crate::connection::PoolKind;
use crate::{Store, StoreError, Token};

/// More than a batch of pages ever holds.
const MIN_STAGED_BYTES: usize = 12 << 20;
const STATEMENT_BYTES: usize = 2 << 20;

impl Store {
    /// False, and nothing is stored, if the bodies are few enough to go with their answers.
    pub(crate) async fn stage_bodies(&self, token: Token, bodies: &[&PackedBody]) -> Result<bool, StoreError> {
        if bodies.iter().map(|body| body.zstd.len()).sum::<usize>() < MIN_STAGED_BYTES {
            return Ok(false);
        }
        let mut start = 0;
        let mut size = 0;
        for (at, body) in bodies.iter().enumerate() {
            size += body.zstd.len();
            if size >= STATEMENT_BYTES || at + 1 == bodies.len() {
                let BodyColumns { hashes, starts, bytes } = BodyColumns::new(&bodies[start..=at]);
                let sql = "select pgtrawl.stage_bodies($1, $2, $3, $4)";
                self.via(PoolKind::Recording).rows(sql, &[&token.0, &hashes, &starts, &bytes]).await?;
                (start, size) = (at + 1, 0);
            }
        }
        Ok(true)
    }
}
