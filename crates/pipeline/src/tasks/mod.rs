//! The work for a worker that is no request.

pub(crate) mod blocking;
pub(crate) mod convert;
pub(crate) mod finalize_task;
pub(crate) mod fleet;
mod ocr;
pub(crate) mod webhook;
