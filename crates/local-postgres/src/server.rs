//! Creates, starts and stops the server.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::binaries;
use crate::error::{LocalError, at};
use crate::home::Home;

pub(crate) const SUPERUSER: &str = "pgtrawl";

/// Crash recovery and the last checkpoint can each take a while on a slow disk.
const TIMEOUT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(2);
/// A killed server's processes end only when their statements do, and no new server starts beside them.
const ORPHAN_TIMEOUT: Duration = Duration::from_secs(30);
const ORPHAN_POLL: Duration = Duration::from_millis(200);

/// Commits stay durable. The rest suits one machine with no replica.
const SETTINGS: [&str; 7] = [
    "listen_addresses=",
    "port=5432",
    "max_connections=200",
    "wal_level=minimal",
    "max_wal_senders=0",
    "max_wal_size=2GB",
    "jit=off",
];

pub(crate) fn ensure_running(home: &Home, chosen_binaries: Option<&Path>) -> Result<(), LocalError> {
    // A server that a killed command left may still be starting or stopping.
    if !wait_until(|| !is_listening(home) || is_ready(home)) {
        return Err(failed(home, "become ready", "it is still recovering".to_owned()));
    }
    if is_listening(home) {
        return Ok(());
    }
    let version = fs::read_to_string(home.path.join("data/PG_VERSION")).ok();
    let programs = binaries::find(chosen_binaries, version.as_ref().and_then(|text| text.trim().parse().ok()))?;
    if !home.path.join("data").exists() {
        create(home, &programs)?;
    }
    let was_killed = pid_file_line(home, 0).is_some();
    if was_killed {
        tracing::warn!("the private Postgres had died; starting it again");
    }
    let deadline = Instant::now() + ORPHAN_TIMEOUT;
    loop {
        match start(home, &programs) {
            Err(LocalError::Server { .. }) if was_killed && Instant::now() < deadline => sleep(ORPHAN_POLL),
            started => return started,
        }
    }
}

fn start(home: &Home, programs: &Path) -> Result<(), LocalError> {
    let arguments = |folder: &str| {
        let settings = SETTINGS.iter().map(|setting| format!("--{setting}"));
        [format!("-D{folder}/data"), format!("-k{folder}")].into_iter().chain(settings).collect()
    };
    let mut server =
        home.spawn(&programs.join("postgres"), arguments).map_err(|error| failed(home, "start", error.to_string()))?;
    // Until a dead server is reaped, its id in the lock file keeps the next one from starting.
    let reaper = thread::spawn(move || server.wait());
    wait_until(|| (is_listening(home) && is_ready(home)) || reaper.is_finished());
    if is_listening(home) && is_ready(home) { Ok(()) } else { Err(failed(home, "start", last_words(home))) }
}

fn failed(home: &Home, action: &'static str, cause: String) -> LocalError {
    home.check_space().err().unwrap_or_else(|| LocalError::Server { action, cause, log: home.log.clone() })
}

/// Builds the data folder under another name, so that a kill cannot leave half of one.
fn create(home: &Home, programs: &Path) -> Result<(), LocalError> {
    let failed = |cause| failed(home, "initialise", cause);
    for entry in fs::read_dir(&home.path).map_err(at(&home.path))?.flatten() {
        if entry.file_name().to_string_lossy().starts_with("draft-") {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let draft = format!("draft-{}", std::process::id());
    let arguments = |folder: &str| {
        // If it cleaned up after a failure, a full disk would no longer look full.
        let fixed = ["--encoding=UTF8", "--locale=C", "--auth=trust", "--no-clean"].map(str::to_owned);
        [format!("--pgdata={folder}/{draft}"), format!("--username={SUPERUSER}")].into_iter().chain(fixed).collect()
    };
    let status = home.spawn(&programs.join("initdb"), arguments).and_then(|mut initdb| initdb.wait());
    if !status.map_err(|error| failed(error.to_string()))?.success() {
        let error = failed(last_words(home));
        let _ = fs::remove_dir_all(home.path.join(draft));
        return Err(error);
    }
    fs::rename(home.path.join(draft), home.path.join("data")).map_err(at(&home.path))
}

/// Asks for a fast shutdown, and waits until the data is at rest.
pub(crate) fn stop(home: &Home) {
    // Only a server that is listening vouches for the id in its file.
    let pid = pid_file_line(home, 0).filter(|_| is_listening(home)).and_then(|line| Pid::from_raw(line.parse().ok()?));
    if pid.is_some_and(|pid| kill_process(pid, Signal::INT).is_ok()) {
        wait_until(|| pid_file_line(home, 0).is_none());
    }
}

fn is_listening(home: &Home) -> bool {
    UnixStream::connect(home.socket_folder().join(".s.PGSQL.5432")).is_ok()
}

fn is_ready(home: &Home) -> bool {
    pid_file_line(home, 7).is_some_and(|status| status == "ready")
}

fn pid_file_line(home: &Home, index: usize) -> Option<String> {
    Some(fs::read_to_string(home.path.join("data/postmaster.pid")).ok()?.lines().nth(index)?.trim().to_owned())
}

fn last_words(home: &Home) -> String {
    let log = fs::read_to_string(&home.log).unwrap_or_default();
    let complaint = log.lines().find(|line| ["FATAL", "PANIC", "error"].iter().any(|word| line.contains(word)));
    pgtrawl_model::printable(complaint.or(log.lines().last()).unwrap_or("it said nothing"))
}

fn wait_until(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + TIMEOUT;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        sleep(POLL);
    }
    true
}
