//! Tests of the whole product: the real binary, real Postgres, and real HTTP on loopback.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use pgtrawl_testkit::{Database, Sandbox};

const BINARY: &str = env!("CARGO_BIN_EXE_pgtrawl");

/// A scratch folder with an empty database of its own.
fn sandbox() -> Sandbox {
    Sandbox::on(BINARY, Database::shared())
}
mod access;
mod api;
mod archi;
mod ask;
mod broken_links;
mod clear_text;
mod conformance;
mod copies;
mod crawl_rules;
mod damage;
mod dashboard;
mod database;
mod deployment;
mod differences;
mod documentation;
mod elog;
mod erasure;
mod experiment;
mod faults;
mod feed;
mod fleet;
mod folders;
mod forges;
mod git;
mod github;
mod guardrails;
mod indico;
mod intranet;
mod losses;
mod mixed_list;
mod one_document;
mod outages;
mod pins;
mod politeness;
mod private_postgres;
mod probe;
mod random_nights;
mod real_servers;
mod redirect_cookies;
mod refresh;
mod reingest;
mod render;
mod same_set;
mod scans;
mod schedules;
mod sql;
mod sso;
mod status;
mod steering;
mod texts;
mod trackers;
mod upgrade;
mod usage;
mod verification;
mod webhooks;
mod why;
