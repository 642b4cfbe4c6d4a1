//! Groups of flags that several commands share, each with what it turns into.

mod api;
mod database;
mod limits;
mod ocr;
mod output;
mod pages;
mod reader;
mod run;
mod sources;
mod text;
mod trend;
mod webhook;
mod worker;

pub(crate) use api::ApiFlags;
pub(crate) use database::DatabaseFlags;
pub(crate) use limits::{LimitFlags, StopFlags};
pub(crate) use output::{ArchiFlag, OutputFlags, SummaryFlags};
pub(crate) use reader::ReaderFlags;
pub(crate) use run::{CorpusFlag, PublishFlags, RestartFlags};
pub(crate) use sources::SourceFlags;
pub(crate) use text::{ChunkFlags, TextFlags};
pub(crate) use trend::{LONGEST_QUOTA_WAIT, RATE_HELP, TrendFlags};
pub(crate) use webhook::{WebhookFlag, conclude};
pub(crate) use worker::{FetchFlags, WorkerFlags};
