//! Replays a run through the sequential loop, compares the two document sets, and only then publishes.

mod changes;
mod compare;
mod deliver;
mod history;
mod judge;
mod night;
mod publish;
mod replay;
mod stored_corpus;
mod texts;

use pgtrawl_export::ExportError;
use pgtrawl_store::StoreError;

pub use changes::between as note_changes;
pub use compare::differences as compare_with_replay;
pub use deliver::{Delivery, deliver};
pub use publish::{Checks, Verdict, finalize, verify_and_judge};
pub use replay::Replay;
pub use stored_corpus::StoredCorpus;
pub use texts::load_chunking;

/// Why a run could not be finalized or written out.
#[derive(Debug, thiserror::Error)]
pub enum FinalizeError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Export(#[from] ExportError),
}
