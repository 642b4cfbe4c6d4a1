//! Results as text for people.

pub(crate) mod hits;
pub(crate) mod schedule;
pub(crate) mod sources;
pub(crate) mod status;
pub(crate) mod table;
