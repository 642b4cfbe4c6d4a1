//! What `status`, the dashboard and `pgtrawl sql` read.

pub(crate) mod activity;
pub(crate) mod calls;
pub(crate) mod history;
pub(crate) mod query;
