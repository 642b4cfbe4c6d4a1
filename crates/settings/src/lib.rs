//! Reads `pgtrawl.toml`, and values as people type them there or in a flag.

mod document;
mod file;
mod host;
mod spelling;
pub mod units;

pub use file::{SettingsError, SettingsFile, SourceSettings};
pub use spelling::nearest;
