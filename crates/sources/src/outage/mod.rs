//! Tells an outage from a real change, by comparing tonight's answers with last night's.

pub(crate) mod denial;
pub(crate) mod evidence;
pub(crate) mod expiry;
pub(crate) mod judge;
pub(crate) mod review;
