//! Turns source lists into a run and its deduplicated seed rows.
//!
//! [`read_sources`] reads the lines, [`seeds_of`] gives each its rules, [`locate`] notes where its host is, and
//! [`enqueue`] opens the run.

mod fingerprint;
mod list;
mod open;
mod reach;
mod seeds;

pub use list::{Doubt, ListError, Origin, SourceLine, read_sources};
pub use open::{EnqueueError, EnqueueOptions, enqueue, new_run};
pub use reach::locate;
pub use seeds::{SeedDefaults, SeedRules, seeds_of};
