//! What becomes of an API call once it is a run: any worker verifies it and expires it, and any server reads it.

mod results;
mod tasks;

pub use results::{CallPage, batch_results, blocked_by_robots, call_pages};
pub(crate) use tasks::{CallExpiry, CallVerifier};
