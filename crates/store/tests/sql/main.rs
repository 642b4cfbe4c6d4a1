//! The SQL functions, called as SQL on a real Postgres, with no worker around them.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod claim;
mod feed;
mod fixture;
mod lease;
mod pruning;
mod publication;
mod schema;
mod search;
