//! All of pgtrawl's SQL, and the client that sends it.
//!
//! Every operation is one unnamed autocommit statement, most of them a call to a function in `sql/`. So nothing
//! depends on session state, and PgBouncer's transaction mode works.

mod answers;
mod archi;
mod connection;
mod corpus;
mod endpoint;
mod error;
mod ids;
mod libpq;
mod monitoring;
mod queue;
mod runs;
mod schema;

pub use answers::log::{Logged, Outcome};
pub use answers::pages::Recording;
pub use archi::ArchiCatalog;
pub use connection::Store;
pub use corpus::changes::ChangeCounts;
pub use corpus::documents::{StoredDocument, document_digest};
pub use corpus::erasure::{ErasedVersion, NewErasure};
pub use corpus::explaining::Standing;
pub use corpus::feed::{Consumer, FeedCursor};
pub use corpus::judging::{Judgement, Missing, OmissionCount, StaleGroup, Staleness};
pub use corpus::publications::Publication;
pub use corpus::reading::{Hit, LeftOutUrl, ListedDocument, PublishedChunk};
pub use corpus::texts::TextFault;
pub use endpoint::Endpoint;
pub use error::StoreError;
pub use ids::{QueueId, RunNo, Token};
pub use monitoring::activity::{Activity, HostActivity, RunActivity, Tally, Work, WorkerActivity};
pub use monitoring::calls::{Calls, Pause};
pub use monitoring::history::{Cause, ChangedDocument, Event, Findings, HostTraffic, PastAttempt, Traffic};
pub use monitoring::query::{ColumnKind, QueryResult};
pub use queue::leases::{Claim, ClaimedBatch, ClaimedJob, Grant, OpenRun, Poll, SlotReport, WorkerProfile};
pub use queue::planning::{Admission, Ask, WalkTally};
pub use queue::tasks::{CONVERT_TASK, FINALIZE_TASK, OCR_TASK, Task, TaskBacklog};
pub use queue::webhooks::{PendingCall, WEBHOOK_TASK};
pub use runs::api_calls::{
    CallKind, CallOpening, CallState, CallStatus, EXPIRE_CALLS_TASK, NewCall, PageFormat, Subscription,
    VERIFY_CALL_TASK,
};
pub use runs::lifecycle::{NewRun, Opening, Progress, Run, RunFailure, RunState, RunTotals};
pub use runs::partial::{AddedSeed, PartialRun};
pub use runs::schedules::{
    CorpusActivity, DueSchedule, NewSchedule, Schedule, ScheduledSources, TICK_TASK, Tick, TickState,
};
pub use runs::steering::Capped;
