//! What an operator does to runs, beside stopping and reopening them.

use serde::Deserialize;

use crate::{Store, StoreError};

/// Where a new cap holds.
#[derive(Debug, Deserialize)]
pub struct Capped {
    /// Those with an open or stopped run.
    pub corpora: Vec<String>,
    /// Whether any of those runs has met the host.
    pub is_used: bool,
}

impl Store {
    /// Sets a host's cap in every open or stopped run.
    pub async fn set_cap(&self, host: &str, cap: u32) -> Result<Capped, StoreError> {
        self.parsed("select pgtrawl.set_cap($1, $2)", &[&host, &i32::try_from(cap).unwrap_or(i32::MAX)]).await
    }

    /// Lifts a host's pause for all runs. False if it had none.
    pub async fn unpause(&self, host: &str) -> Result<bool, StoreError> {
        self.value("select pgtrawl.unpause($1)", &[&host]).await
    }
}
