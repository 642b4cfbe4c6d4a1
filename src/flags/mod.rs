//! Groups of flags that several commands share, each with what it turns into.

mod database;
mod limits;
mod output;
mod run;
mod sources;
mod worker;

pub(crate) use database::DatabaseFlags;
pub(crate) use limits::LimitFlags;
pub(crate) use output::{ArchiFlag, OutputFlags, SummaryFlags};
pub(crate) use run::{CorpusFlag, PublishFlags, RestartFlags};
pub(crate) use sources::SourceFlags;
pub(crate) use worker::{FetchFlags, WorkerFlags};
