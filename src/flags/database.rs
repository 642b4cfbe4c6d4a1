//! Which database to use.

use std::ops::Deref;
use std::path::PathBuf;

use pgtrawl_local_postgres::LocalPostgres;
use pgtrawl_store::{Endpoint, Store};
use tokio::task::block_in_place;

use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Database")]
pub(crate) struct DatabaseFlags {
    /// A Postgres server; also read from DATABASE_URL. Without one, a private server is started
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
    /// Where the private server keeps its data
    #[arg(long, value_name = "DIR", default_value = ".pgtrawl")]
    state_dir: PathBuf,
    /// The folder of `postgres` and `initdb` for the private server, if they are not in a usual place
    #[arg(long, value_name = "DIR")]
    postgres_bin: Option<PathBuf>,
}

/// An open store, and a share in the private server if that is behind it.
pub(crate) struct Database {
    store: Store,
    _server: Option<LocalPostgres>,
}

impl Deref for Database {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl DatabaseFlags {
    /// Connects, creating the private database if need be.
    pub(crate) async fn open(&self) -> Result<Database, Error> {
        if let Some(url) = &self.database_url {
            return Ok(Database { store: Store::open(Endpoint::from_url(url)?).await?, _server: None });
        }
        let server = block_in_place(|| LocalPostgres::start(&self.state_dir, self.postgres_bin.as_deref()))?;
        Ok(Database { store: Store::open(server.endpoint()?).await?, _server: Some(server) })
    }

    /// For commands that have nothing to do in a new database, and should not leave one in the wrong folder.
    pub(crate) async fn open_existing(&self) -> Result<Database, Error> {
        if self.database_url.is_none() && !self.state_dir.exists() {
            return Err(Error::Failed(format!(
                "there is no database here ({} does not exist); run `pgtrawl ingest` first, go to the folder where you \
                 ran it, or give --database-url",
                self.state_dir.display()
            )));
        }
        self.open().await
    }
}
