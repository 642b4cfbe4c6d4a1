//! Drives a source that can neither fetch nor wait: the entries of a frontier, their visits, and what those give.

pub(crate) mod admitted;
pub(crate) mod dispatch;
pub(crate) mod overlap;
pub(crate) mod source;
pub(crate) mod step;
pub(crate) mod visit;
