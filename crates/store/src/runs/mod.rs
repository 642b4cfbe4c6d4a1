//! Opening, steering and ending runs.

pub(crate) mod api_calls;
pub(crate) mod fingerprints;
pub(crate) mod lifecycle;
pub(crate) mod partial;
pub(crate) mod schedules;
pub(crate) mod seeds;
pub(crate) mod steering;
