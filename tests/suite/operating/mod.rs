//! What an operator sees and steers.

mod broken_links;
pub(crate) mod dashboard;
mod documentation;
mod probe;
pub(crate) mod schedules;
mod sql;
mod status;
mod steering;
mod usage;
mod webhooks;
mod why;
