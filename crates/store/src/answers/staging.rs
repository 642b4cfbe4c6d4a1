//! Sends the many bodies of one answer, such as a repository's, a few at a time. In one statement they would be in
//! memory several times over.

use crate::connection::PoolKind;
use crate::{Store, StoreError, Token};

/// More than a batch of pages ever holds.
const MIN_STAGED_BYTES: usize = 12 << 20;
const STATEMENT_BYTES: usize = 2 << 20;

impl Store {
    /// False, and nothing is stored, if the bodies are few enough to go with their answers.
    pub(crate) async fn stage_bodies(
        &self,
        token: Token,
        hashes: &[&[u8]],
        bodies: &[&[u8]],
    ) -> Result<bool, StoreError> {
        if bodies.iter().map(|body| body.len()).sum::<usize>() < MIN_STAGED_BYTES {
            return Ok(false);
        }
        let mut start = 0;
        let mut bytes = 0;
        for (at, body) in bodies.iter().enumerate() {
            bytes += body.len();
            if bytes >= STATEMENT_BYTES || at + 1 == bodies.len() {
                let hashes = hashes[start..=at].to_vec();
                let bodies = bodies[start..=at].to_vec();
                let sql = "select pgtrawl.stage_bodies($1, $2, $3)";
                self.rows_for(PoolKind::Recording, sql, &[&token.0, &hashes, &bodies]).await?;
                (start, bytes) = (at + 1, 0);
            }
        }
        Ok(true)
    }
}
