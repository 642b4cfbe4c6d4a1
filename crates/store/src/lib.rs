//! All of pgtrawl's SQL, and the private Postgres that it starts when it is given no other.
//!
//! Every operation is one unnamed autocommit statement, most of them a call to a function in `sql/`. So nothing
//! depends on session state, and PgBouncer's transaction mode works.

mod activity;
mod answers;
mod archi;
mod bodies;
mod calls;
mod connection;
mod damage;
mod documents;
mod error;
mod fingerprints;
mod history;
mod leases;
mod local;
mod planning;
mod query;
mod runs;
mod schema;
mod steering;

pub use activity::{Activity, HostActivity, RunActivity, Tally, Work, WorkerActivity};
pub use answers::{Logged, Outcome};
pub use archi::ArchiCatalog;
pub use calls::{Calls, Pause};
pub use connection::{Endpoint, Store};
pub use documents::ChangeCounts;
pub use error::StoreError;
pub use history::{Cause, ChangedDocument, Event, Findings, HostTraffic, PastAttempt, Traffic};
pub use leases::{Claim, ClaimedBatch, ClaimedJob, Grant, OpenRun, QueueId, SlotReport, Token, WorkerProfile};
pub use local::{LocalError, LocalPostgres};
pub use planning::{Admission, Ask};
pub use query::{ColumnKind, QueryResult};
pub use runs::{NewRun, Opening, Progress, Run, RunFailure, RunNo, RunState, RunTotals};
pub use steering::Capped;
