//! Throw-away Postgres servers, and PgBouncer in front of one.

use std::fs;
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tempfile::TempDir;
use tokio_postgres::{NoTls, SimpleQueryMessage};

use crate::{Process, RUNTIME, free_port, wait_until};

const NOBODY: u32 = 65534;

/// A folder that the servers' account may write to.
fn server_folder() -> TempDir {
    let folder = TempDir::with_prefix("pgtrawl-server-").unwrap();
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    folder
}

/// Neither Postgres nor PgBouncer runs as root.
fn server_command(program: impl AsRef<Path>, folder: &TempDir) -> Command {
    let mut command = Command::new(program.as_ref());
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder.path());
    command
}

/// From the folder in `PGTRAWL_POSTGRES_BIN`, which the product's private server follows too, or else the newest.
fn program(name: &str) -> PathBuf {
    if let Some(folder) = std::env::var_os("PGTRAWL_POSTGRES_BIN") {
        return Path::new(&folder).join(name);
    }
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    debian
        .map(|version| version.path().join("bin").join(name))
        .filter(|path| path.exists())
        .max()
        .unwrap_or(name.into())
}

/// A server with stock settings, on loopback. It is stopped and deleted when dropped.
pub struct Cluster {
    pub port: u16,
    folder: TempDir,
    databases: AtomicU32,
}

impl Cluster {
    /// Creates and starts one.
    pub fn start() -> Arc<Self> {
        let cluster = Self { port: free_port(), folder: server_folder(), databases: AtomicU32::new(0) };
        cluster.tool("initdb", &["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]);
        cluster.restart();
        Arc::new(cluster)
    }

    /// Starts it again after a crash.
    pub fn restart(&self) {
        let options = format!("-p {} -h 127.0.0.1 -k '' -N 300", self.port);
        self.tool("pg_ctl", &["start", "--wait", "--log=log", "-o", &options]);
    }

    /// Stops it without a checkpoint, as a crash would.
    pub fn crash(&self) {
        self.tool("pg_ctl", &["stop", "--wait", "--mode=immediate"]);
    }

    /// A file in its data folder, such as `pg_hba.conf`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join("data").join(name)
    }

    /// Creates an empty database.
    pub fn database(self: &Arc<Self>) -> Database {
        let name = format!("test{}", self.databases.fetch_add(1, Ordering::Relaxed));
        let url = |name: &str| format!("postgres://postgres@127.0.0.1:{}/{name}", self.port);
        query(&url("postgres"), &format!("create database {name}"));
        Database { url: url(&name), name, cluster: Arc::clone(self) }
    }

    fn tool(&self, name: &str, arguments: &[&str]) {
        Process::spawn(server_command(program(name), &self.folder).arg("--pgdata=data").args(arguments))
            .finish()
            .exits(0);
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if self.file("postmaster.pid").exists() {
            self.crash();
        }
    }
}

/// One test's database. It is read with a client of its own, not through the product's store.
pub struct Database {
    /// For `DATABASE_URL`.
    pub url: String,
    pub name: String,
    pub cluster: Arc<Cluster>,
}

impl Database {
    /// On a server that is shared by the tests that run at the same time, and so must not be crashed.
    pub fn shared() -> Self {
        static SHARED: Mutex<Weak<Cluster>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let cluster = shared.upgrade().unwrap_or_else(Cluster::start);
        *shared = Arc::downgrade(&cluster);
        cluster.database()
    }

    /// Runs statements, and returns their rows a line each, with `|` between the columns.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        query(&self.url, statements)
    }

    /// A query's one number.
    #[track_caller]
    pub fn count(&self, statement: &str) -> u64 {
        self.sql(statement).parse().unwrap()
    }

    /// Whether a dump holds `text`, as text or as bytes.
    pub fn holds(&self, text: &str) -> bool {
        let dump = Process::spawn(Command::new(program("pg_dump")).arg(&self.url)).finish().exits(0).stdout;
        dump.contains(text) || dump.contains(&hex::encode(text))
    }
}

#[track_caller]
fn query(url: &str, statements: &str) -> String {
    let messages = RUNTIME.block_on(async {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(connection);
        client.simple_query(statements).await
    });
    let line = |message: &SimpleQueryMessage| match message {
        SimpleQueryMessage::Row(row) => {
            Some((0..row.len()).map(|at| row.get(at).unwrap_or("")).collect::<Vec<_>>().join("|"))
        }
        _ => None,
    };
    messages.unwrap_or_else(|error| panic!("{error:?}")).iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

/// PgBouncer in transaction mode, with fewer server connections than it has clients.
pub struct PgBouncer {
    /// For `DATABASE_URL`.
    pub url: String,
    _process: Process,
    _folder: TempDir,
}

impl PgBouncer {
    /// Starts one in front of `database`.
    pub fn before(database: &Database) -> Self {
        Self::with(database, "auth_type = any")
    }

    /// Starts one with these settings too. Its `auth_file` gives the user `postgres` the password `right`.
    pub fn with(database: &Database, more_settings: &str) -> Self {
        let folder = server_folder();
        let port = free_port();
        let name = &database.name;
        let settings = format!(
            "[databases]\n{name} = host=127.0.0.1 port={} user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 3\n\
             {more_settings}\n",
            database.cluster.port
        );
        fs::write(folder.path().join("users"), "\"postgres\" \"right\"\n").unwrap();
        fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        let program = Some("/usr/sbin/pgbouncer").filter(|path| Path::new(path).exists()).unwrap_or("pgbouncer");
        let process = Process::spawn(server_command(program, &folder).arg("pgbouncer.ini"));
        wait_until("PgBouncer listened", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { url: format!("postgres://postgres@127.0.0.1:{port}/{name}"), _process: process, _folder: folder }
    }
}
