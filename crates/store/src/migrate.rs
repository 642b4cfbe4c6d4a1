//! Brings the schema up to date, safely when many processes start at once.

use crate::connection::PoolKind;
use crate::{Store, StoreError};

/// In order. A released one is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/0001_tables.sql"),
    include_str!("../../../migrations/0002_leases.sql"),
    include_str!("../../../migrations/0003_answer_log.sql"),
    include_str!("../../../migrations/0004_runs.sql"),
    include_str!("../../../migrations/0005_views.sql"),
    include_str!("../../../migrations/0006_operating.sql"),
];

const MIN_SERVER_VERSION: i32 = 140_000;

/// Refuses a schema that a later release has migrated.
pub(crate) fn check_version(found: i32) -> Result<(), StoreError> {
    let known = MIGRATIONS.len() as i32;
    if found > known { Err(StoreError::NewerSchema { found, known }) } else { Ok(()) }
}

impl Store {
    pub(crate) async fn migrate(&self) -> Result<(), StoreError> {
        let applied = if self.check_server().await? { self.schema_version().await? } else { 0 };
        check_version(applied)?;
        if applied as usize == MIGRATIONS.len() {
            return Ok(());
        }
        // One message is one transaction. Each step looks again under the lock, since another process may have won.
        let mut script = "select pg_advisory_xact_lock(1886680832, 0);
            do $$ begin
                if not exists (select from pg_namespace where nspname = 'pgtrawl') then create schema pgtrawl; end if;
            end $$;
            set local search_path = pgtrawl;
            create table if not exists migrations (version int primary key, applied_at timestamptz not null default now());"
            .to_owned();
        for (version, sql) in (1..).zip(MIGRATIONS).skip(applied as usize) {
            script += &format!(
                "do $step$ begin
                    insert into migrations (version) values ({version}) on conflict do nothing;
                    if found then execute $sql${sql}$sql$; end if;
                end $step$;"
            );
        }
        self.connection(PoolKind::Other).await?.batch_execute(&script).await?;
        check_version(self.schema_version().await?)
    }

    async fn schema_version(&self) -> Result<i32, StoreError> {
        self.value("select coalesce(max(version), 0) from pgtrawl.migrations", &[]).await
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
