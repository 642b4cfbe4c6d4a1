//! The SQL that this binary carries, as `build.rs` found it.

use std::sync::LazyLock;

use pgtrawl_model::Digest;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct SqlFile {
    /// Without `.sql`. For a function or view, this is its name.
    pub(super) name: &'static str,
    pub(super) sql: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/sql_files.rs"));

/// The tables that the migrations lead to, in one step.
pub(super) const SCHEMA: &str = include_str!("../../schema.sql");

pub(super) const VERSION: i32 = MIGRATIONS.len() as i32;

/// Names this set of functions and views, for this version of the tables.
pub(super) static HASH: LazyLock<String> = LazyLock::new(|| {
    let texts: String = FUNCTIONS.iter().chain(VIEWS).map(|file| file.sql).collect();
    Digest::of(format!("{VERSION}{texts}").as_bytes()).to_string()
});
