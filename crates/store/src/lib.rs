//! All of pgtrawl's SQL, and the client that sends it.
//!
//! Every operation is one unnamed autocommit statement, most of them a call to a function in `sql/`. So nothing
//! depends on session state, and PgBouncer's transaction mode works.

mod activity;
mod answers;
mod api_calls;
mod archi;
mod bodies;
mod calls;
mod connection;
mod damage;
mod documents;
mod endpoint;
mod error;
mod feed;
mod fingerprints;
mod history;
mod ids;
mod judging;
mod leases;
mod libpq;
mod planning;
mod publications;
mod query;
mod refresh;
mod runs;
mod schedules;
mod schema;
mod seeds;
mod staging;
mod steering;
mod tasks;
mod texts;
mod webhooks;

pub use activity::{Activity, HostActivity, RunActivity, Tally, Work, WorkerActivity};
pub use answers::{Logged, Outcome};
pub use api_calls::{
    CallKind, CallOpening, CallState, CallStatus, EXPIRE_CALLS_TASK, NewCall, PageFormat, Subscription,
    VERIFY_CALL_TASK,
};
pub use archi::ArchiCatalog;
pub use calls::{Calls, Pause};
pub use connection::Store;
pub use documents::ChangeCounts;
pub use endpoint::Endpoint;
pub use error::StoreError;
pub use feed::Consumer;
pub use history::{Cause, ChangedDocument, Event, Findings, HostTraffic, PastAttempt, Traffic};
pub use ids::{QueueId, RunNo, Token};
pub use judging::{Judgement, Missing, StaleGroup, Staleness};
pub use leases::{Claim, ClaimedBatch, ClaimedJob, Grant, OpenRun, SlotReport, WorkerProfile};
pub use planning::{Admission, Ask};
pub use publications::Publication;
pub use query::{ColumnKind, QueryResult};
pub use refresh::AddedSeed;
pub use runs::{NewRun, Opening, Progress, Run, RunFailure, RunState, RunTotals};
pub use schedules::{CorpusActivity, DueSchedule, NewSchedule, Schedule, TICK_TASK, Tick, TickState};
pub use steering::Capped;
pub use tasks::{CONVERT_TASK, FINALIZE_TASK, Task, TaskBacklog};
pub use webhooks::WEBHOOK_TASK;
