//! A scratch folder in which the binary runs as it would for a user.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::{Database, Output, Process};

/// Commands get no variable but `PATH` and those that the test sets.
pub struct Sandbox {
    pub binary: PathBuf,
    folder: TempDir,
    pub env: BTreeMap<String, String>,
    database: Option<Database>,
}

impl Sandbox {
    /// Without `DATABASE_URL`, so that commands use the private Postgres or none.
    pub fn bare(binary: impl Into<PathBuf>) -> Self {
        let kept = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
        let env = ["PATH", "PGTRAWL_POSTGRES_BIN"].into_iter().filter_map(kept).collect();
        Self { binary: binary.into(), folder: TempDir::with_prefix("pgtrawl-").unwrap(), env, database: None }
    }

    /// With `database` as its `DATABASE_URL`.
    pub fn on(binary: impl Into<PathBuf>, database: Database) -> Self {
        let mut sandbox = Self::bare(binary);
        sandbox.set("DATABASE_URL", &database.url);
        sandbox.database = Some(database);
        sandbox
    }

    /// Sets a variable for later commands.
    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), value.to_owned());
    }

    pub fn database(&self) -> &Database {
        self.database.as_ref().unwrap()
    }

    /// A path inside it.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The binary with these arguments, which are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments.split_whitespace()).current_dir(self.folder.path()).env_clear().envs(&self.env);
        command
    }

    /// Starts the binary.
    pub fn start(&self, arguments: &str) -> Process {
        Process::spawn(&mut self.command(arguments))
    }

    /// Runs it to its end, whatever that is.
    pub fn run(&self, arguments: &str) -> Output {
        self.start(arguments).finish()
    }

    /// Runs it, and asserts that it succeeds.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Output {
        self.run(arguments).exits(0)
    }

    /// Starts workers that end when idle.
    pub fn workers(&self, count: usize, flags: &str) -> Vec<Process> {
        (0..count).map(|_| self.start(&format!("worker --until-idle {flags}"))).collect()
    }

    /// Waits for workers to succeed, finalizes to `out`, and returns the summary.
    #[track_caller]
    pub fn finish(&self, workers: Vec<Process>) -> Value {
        for worker in workers {
            worker.finish().exits(0);
        }
        self.ok("finalize --out out --json").json()
    }

    /// The lines of a JSONL file.
    #[track_caller]
    pub fn rows(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The documents in a folder by URL, after checking the manifest's order and every file's hash.
    #[track_caller]
    pub fn documents(&self, out: &str) -> BTreeMap<String, Vec<u8>> {
        let rows = self.rows(&format!("{out}/manifest.jsonl"));
        assert!(rows.is_sorted_by(|a, b| a["url"].as_str() < b["url"].as_str()), "the manifest repeats or is unsorted");
        let document = |row: &Value| {
            let bytes = fs::read(self.path(out).join(row["path"].as_str().unwrap())).unwrap();
            assert_eq!(row["sha256"], hex::encode(Sha256::digest(&bytes)), "{row}");
            (row["url"].as_str().unwrap().to_owned(), bytes)
        };
        rows.iter().map(document).collect()
    }

    /// The same documents' URLs, without `origin`.
    #[track_caller]
    pub fn paths(&self, out: &str, origin: &str) -> Vec<String> {
        self.documents(out).keys().map(|url| url.strip_prefix(origin).unwrap_or(url).to_owned()).collect()
    }
}

impl Drop for Sandbox {
    /// Stops a private server that a killed command left running.
    fn drop(&mut self) {
        let data = self.path(".pgtrawl/postgres/data");
        let id =
            fs::read_to_string(data.join("postmaster.pid")).ok().and_then(|text| text.lines().next()?.parse().ok());
        let is_ours = |id: &i32| fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|folder| folder == data);
        if let Some(pid) = id.filter(is_ours).and_then(Pid::from_raw) {
            let _ = kill_process(pid, Signal::QUIT);
        }
    }
}
