//! Commands that steer runs and schedules.

pub(crate) mod cancel;
pub(crate) mod cap;
pub(crate) mod pause;
pub(crate) mod resume;
pub(crate) mod schedule;
pub(crate) mod trigger;
pub(crate) mod unpause;
pub(crate) mod unschedule;
