//! Brings the schema up to date, safely when many processes start at once, and notices when another has moved it on.

mod files;

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json as object;

use crate::{Store, StoreError};
use files::{FUNCTIONS, HASH, MIGRATIONS, SCHEMA, VERSION, VIEWS};

const PROGRESS_PERIOD: Duration = Duration::from_secs(15);
const MIN_SERVER_VERSION: i32 = 140_000;
const RELEASE: &str = concat!(
    env!("CARGO_PKG_VERSION_MAJOR"),
    ".",
    env!("CARGO_PKG_VERSION_MINOR"),
    ".",
    env!("CARGO_PKG_VERSION_PATCH")
);

/// What the database has.
#[derive(Deserialize)]
pub(crate) struct Installed {
    #[serde(rename = "schema")]
    version: i32,
    /// The hash of its functions and views.
    functions: Option<String>,
}

impl Installed {
    /// Refuses a schema that is not this binary's. Since opening upgrades an older one, it is then a newer one's.
    pub(crate) fn check(&self) -> Result<(), StoreError> {
        if self.version > VERSION {
            Err(StoreError::NewerSchema { found: self.version, known: VERSION })
        } else if self.functions.as_ref() != Some(&HASH) {
            Err(StoreError::NewerFunctions)
        } else {
            Ok(())
        }
    }
}

impl Store {
    pub(crate) async fn migrate(&self) -> Result<(), StoreError> {
        if self.check_server().await? {
            match self.check_schema().await {
                Err(StoreError::NewerFunctions) => {}
                settled => return settled,
            }
        }
        let files = object!({
            "schema": SCHEMA, "migrations": MIGRATIONS, "functions": FUNCTIONS, "views": VIEWS, "hash": *HASH, "release": RELEASE,
        });
        let script = format!(
            "select from set_config('pgtrawl.upgrade', $files${files}$files$, true);\n{}",
            include_str!("upgrade.sql")
        );
        tokio::select! {
            upgraded = self.script(&script) => upgraded?,
            () = tell_of_a_long_upgrade() => {}
        }
        self.check_schema().await
    }

    pub(crate) async fn check_schema(&self) -> Result<(), StoreError> {
        let version = self.value("select coalesce(max(version), 0) from pgtrawl.migrations", &[]).await?;
        let sql = "select (select hash from pgtrawl.function_sets order by id desc limit 1)";
        let functions = if version == VERSION { self.value(sql, &[]).await? } else { None };
        Installed { version, functions }.check()
    }

    /// What a worker should report for `error`. A statement that an upgrade has made wrong is no bug.
    pub async fn diagnose(&self, error: StoreError) -> StoreError {
        match error {
            StoreError::Refused { .. } => match self.check_schema().await {
                Err(newer @ (StoreError::NewerSchema { .. } | StoreError::NewerFunctions)) => newer,
                _ => error,
            },
            other => other,
        }
    }

    /// Refuses a server that would break a guarantee, and tells whether it has the schema.
    async fn check_server(&self) -> Result<bool, StoreError> {
        let sql =
            "select json_build_array(current_setting('server_version_num')::int, current_setting('server_encoding'),
                                           current_setting('transaction_isolation'),
                                           to_regclass('pgtrawl.migrations') is not null)";
        let (version, encoding, isolation, has_schema): (i32, String, String, bool) = self.parsed(sql, &[]).await?;
        let fault = if version < MIN_SERVER_VERSION {
            format!("the server is Postgres {}; use Postgres 14 or later", version / 10_000)
        } else if encoding != "UTF8" {
            format!(
                "the database's encoding is {encoding}, which cannot hold every text; create one with ENCODING 'UTF8'"
            )
        } else if isolation != "read committed" {
            format!(
                "the database's isolation level is {isolation}, under which the per-host cap would not hold; run \
                 ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'read committed'"
            )
        } else {
            return Ok(has_schema);
        };
        Err(StoreError::Unsuitable(fault))
    }
}

/// Never ends. A migration rewrites every kept run, which takes minutes in a large database.
async fn tell_of_a_long_upgrade() {
    let began = Instant::now();
    loop {
        tokio::time::sleep(PROGRESS_PERIOD).await;
        let seconds = began.elapsed().as_secs();
        tracing::warn!(
            "upgrading the database to schema {VERSION}, for {seconds} s so far; it is one transaction, so stopping loses nothing"
        );
    }
}
