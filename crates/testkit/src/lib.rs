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
mod loopback;
mod pages;
mod postgres;
mod process;
mod sandbox;
mod scratch;
mod site;
mod tracker;
mod wait;

pub use api_server::ApiServer;
pub use daemons::{Daemon, issue_certificates, shell};
pub use fault_proxy::FaultProxy;
pub use forge::Forge;
pub use github::{GithubApi, Quota, github_error, repositories, repository};
pub use intranet::{Intranet, LoginForm};
pub use logbook::Logbook;
pub use loopback::{RUNTIME, free_port};
pub use pages::{Pages, article, mesh, page, prose, urlset};
pub use postgres::{Cluster, Database, PgBouncer};
pub use process::{Output, Process, signal};
pub use rustix::process::Signal;
pub use sandbox::Sandbox;
pub use scratch::Scratch;
pub use site::{Hit, Response, Site};
pub use tracker::{
    Call, Gitea, Interception, Minio, StandIn, Ticket, Tracker, TrackerState, confluence_cloud, confluence_data_center,
    github_issues, gitlab_issues, jira_cloud, jira_data_center, redmine,
};
pub use wait::wait_until;
