//! Jobs and tasks, and the leases under which workers hold them.

pub(crate) mod leases;
pub(crate) mod planning;
pub(crate) mod tasks;
pub(crate) mod webhooks;
