//! Replays a run through the sequential loop, compares the two document sets, and only then publishes.

mod changes;
mod compare;
mod deliver;
mod judge;
mod night;
mod publish;
mod replay;
mod stored_corpus;

use pgtrawl_export::ExportError;
use pgtrawl_store::StoreError;

pub use compare::differences as compare_with_replay;
pub use deliver::{Delivery, deliver};
pub use publish::{Checks, Verdict, finalize};
pub use replay::Replay;

/// Why a run could not be finalized or written out.
#[derive(Debug, thiserror::Error)]
pub enum FinalizeError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Export(#[from] ExportError),
}
