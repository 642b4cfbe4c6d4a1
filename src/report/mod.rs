//! Results as text for people.

pub(crate) mod explain;
pub(crate) mod schedule;
pub(crate) mod status;
pub(crate) mod table;
