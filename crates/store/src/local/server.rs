//! Creates, starts and stops the server.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::home::Home;
use super::{LocalError, SUPERUSER, at, binaries};

/// Crash recovery and the last checkpoint can each take a while on a slow disk.
const TIMEOUT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(2);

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

pub(super) fn ensure_running(home: &Home, chosen_binaries: Option<&Path>) -> Result<(), LocalError> {
    let failed = |action, cause| LocalError::Server { action, cause, log: home.log.clone() };
    // A server that a killed command left may still be starting or stopping.
    if !wait_until(|| !is_listening(home) || is_ready(home)) {
        return Err(failed("become ready", "it is still recovering".to_owned()));
    }
    if is_listening(home) {
        return Ok(());
    }
    let version = fs::read_to_string(home.path.join("data/PG_VERSION")).ok();
    let programs = binaries::find(chosen_binaries, version.as_ref().and_then(|text| text.trim().parse().ok()))?;
    if !home.path.join("data").exists() {
        create(home, &programs)?;
    }
    let arguments = |folder: &str| {
        let settings = SETTINGS.iter().map(|setting| format!("--{setting}"));
        [format!("-D{folder}/data"), format!("-k{folder}")].into_iter().chain(settings).collect()
    };
    let mut server =
        home.spawn(&programs.join("postgres"), arguments).map_err(|error| failed("start", error.to_string()))?;
    wait_until(|| (is_listening(home) && is_ready(home)) || !matches!(server.try_wait(), Ok(None)));
    if is_listening(home) && is_ready(home) { Ok(()) } else { Err(failed("start", last_words(home))) }
}

/// Builds the data folder under another name, so that a kill cannot leave half of one.
fn create(home: &Home, programs: &Path) -> Result<(), LocalError> {
    let failed = |cause| LocalError::Server { action: "initialise", cause, log: home.log.clone() };
    for entry in fs::read_dir(&home.path).map_err(at(&home.path))?.flatten() {
        if entry.file_name().to_string_lossy().starts_with("draft-") {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let draft = format!("draft-{}", std::process::id());
    let arguments = |folder: &str| {
        let fixed = ["--encoding=UTF8", "--locale=C", "--auth=trust"].map(str::to_owned);
        [format!("--pgdata={folder}/{draft}"), format!("--username={SUPERUSER}")].into_iter().chain(fixed).collect()
    };
    let status = home.spawn(&programs.join("initdb"), arguments).and_then(|mut initdb| initdb.wait());
    if !status.map_err(|error| failed(error.to_string()))?.success() {
        return Err(failed(last_words(home)));
    }
    fs::rename(home.path.join(draft), home.path.join("data")).map_err(at(&home.path))
}

/// Asks for a fast shutdown, and waits until the data is at rest.
pub(super) fn stop(home: &Home) {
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
