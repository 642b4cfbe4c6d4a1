//! Replays a run through the sequential loop, compares the two document sets, and only then publishes.

mod absences;
mod changes;
mod compare;
mod deliver;
mod error;
mod history;
mod itinerary;
mod judge;
mod night;
mod publish;
mod read_ahead;
mod replay;
mod stored_corpus;
mod texts;

pub use changes::between as note_changes;
pub use compare::differences as compare_with_replay;
pub use deliver::{Delivery, deliver};
pub use error::FinalizeError;
pub use publish::{Checks, Verdict, finalize, verify_and_judge};
pub use replay::{Interest, Replay, context_of};
pub use stored_corpus::{ScanTask, StoredCorpus};
pub use texts::{load_chunking, settle as settle_texts};
