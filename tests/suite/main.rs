//! Tests of the whole product: the real binary, real Postgres, and real HTTP on loopback.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod archi;
mod crawl_rules;
mod documentation;
mod elog;
mod faults;
mod fleet;
mod git;
mod experiment;
mod faults;
mod fleet;
mod github;
mod guardrails;
mod mixed_list;
mod politeness;
mod private_postgres;
mod reingest;
mod render;
mod same_set;
mod sso;
mod tls;
mod usage;
mod verification;

use pgtrawl_testkit::{Database, Sandbox};

const BINARY: &str = env!("CARGO_BIN_EXE_pgtrawl");

/// A scratch folder with an empty database of its own.
fn sandbox() -> Sandbox {
    Sandbox::on(BINARY, Database::shared())
}
