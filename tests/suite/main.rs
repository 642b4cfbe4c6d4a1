//! Tests of the whole product: the real binary, real Postgres, and real HTTP on loopback.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use pgtrawl_testkit::{Database, Sandbox};

const BINARY: &str = env!("CARGO_BIN_EXE_pgtrawl");

/// A scratch folder with an empty database of its own.
fn sandbox() -> Sandbox {
    Sandbox::on(BINARY, Database::shared())
}

mod api;
mod ask;
mod conformance;
mod fleet;
mod nights;
mod operating;
mod sources;
mod trackers;
