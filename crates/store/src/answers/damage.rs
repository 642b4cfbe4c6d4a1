//! What follows when stored data turns out to be missing or unreadable.

use crate::{RunNo, Store, StoreError, Token};

impl StoreError {
    /// Whether the fault lies in one run's data, and not in the database or the worker.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Corrupt(_) | Self::DamagedAnswer { .. })
    }
}

impl Store {
    /// Fails `run` unless it is published, and has the next run download again what `damage` names. A planner gives
    /// its token.
    pub async fn report_damage(&self, token: Option<Token>, run: RunNo, damage: &StoreError) -> Result<(), StoreError> {
        let (body, url) = match damage {
            StoreError::Corrupt(body) => (Some(body.0.to_string()), None),
            StoreError::DamagedAnswer { url, .. } => (None, Some(url.as_str())),
            _ => (None, None),
        };
        let sql = "select pgtrawl.report_damage(nullif($1, 0), $2, decode($3, 'hex'), $4, $5)";
        let token = token.map_or(0, |token| token.0);
        self.rows(sql, &[&token, &run.0, &body.as_deref(), &url, &damage.to_string()]).await.map(drop)
    }
}
