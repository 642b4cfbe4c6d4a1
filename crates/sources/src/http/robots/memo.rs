//! What each origin's robots.txt said in this run.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::file::RobotsFile;
use crate::EntryId;

/// An origin, and whether it may only be at a public address.
pub(super) type Key = (EntryId, bool);

#[derive(Default)]
pub(crate) struct Robots {
    pub(crate) file: RobotsFile,
    /// Why none of the origin's pages may be fetched in this run. `file` is then the last good one, if any.
    pub(crate) unreachable: Option<String>,
}

/// Saves parsing a file once for each page. A run's answers never change, so this changes no result.
#[derive(Default)]
pub(crate) struct RobotsMemo(Mutex<HashMap<Key, Arc<Robots>>>);

impl RobotsMemo {
    pub(super) fn entries(&self) -> MutexGuard<'_, HashMap<Key, Arc<Robots>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
