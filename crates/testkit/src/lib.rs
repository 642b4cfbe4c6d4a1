//! What the tests and benchmarks run against: real sites on loopback, real Postgres, and the real binary.
//!
//! Everything here blocks, and panics where a test could not go on.

#![allow(clippy::unwrap_used, reason = "a panic is how a fixture fails its test")]

mod api_server;
mod daemons;
mod fault_proxy;
mod forge;
mod github;
mod intranet;
mod logbook;
mod pages;
mod postgres;
mod process;
mod sandbox;
mod scratch;
mod site;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use api_server::ApiServer;
pub use daemons::{Daemon, issue_certificates, shell};
pub use fault_proxy::FaultProxy;
pub use forge::Forge;
pub use github::{GithubApi, Quota, github_error, repositories, repository};
pub use intranet::{Intranet, LoginForm};
pub use logbook::Logbook;
pub use pages::{Pages, mesh, page, urlset};
pub use postgres::{Cluster, Database, PgBouncer};
pub use process::{Output, Process, signal};
pub use rustix::process::Signal;
pub use sandbox::Sandbox;
pub use scratch::Scratch;
pub use site::{Hit, Response, Site};

/// How long anything may take before its test fails. It is generous, since no test is about speed.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Runs the servers and clients of all tests in this process.
pub static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

/// Waits for `condition`, which `what` describes.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
