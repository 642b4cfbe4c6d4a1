//! How a command ends when it does not succeed, and the exit code for each way.

use pgtrawl_enqueuer::{EnqueueError, ListError};
use pgtrawl_export::ExportError;
use pgtrawl_fetch::SetupError;
use pgtrawl_local_postgres::LocalError;
use pgtrawl_model::Difference;
use pgtrawl_pipeline::{NetworkError, PipelineError};
use pgtrawl_store::StoreError;
use pgtrawl_trends::TrendError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// It could not run, or every seed failed.
    #[error("{0}")]
    Failed(String),
    /// Bad usage or unreadable input.
    #[error("{0}")]
    Usage(String),
    /// Verification found a difference.
    #[error("{0}")]
    Differs(String, Vec<Difference>),
    /// A guardrail stopped the run.
    #[error("{0}")]
    Stopped(String),
    #[error("interrupted; run the same command again to carry on")]
    Interrupted,
}

impl Error {
    /// `signal` is the number of the one that came, if any did.
    pub(crate) fn code(&self, signal: u8) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::Usage(_) => 2,
            Self::Differs(..) => 3,
            Self::Stopped(_) => 4,
            Self::Interrupted => 128 + signal,
        }
    }
}

macro_rules! ends_as {
    ($variant:ident: $($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::$variant(error.to_string())
            }
        }
    )*};
}

ends_as!(Failed: StoreError, LocalError, ExportError);
ends_as!(Usage: ListError, SetupError);

impl From<EnqueueError> for Error {
    fn from(error: EnqueueError) -> Self {
        match error {
            EnqueueError::Differs { .. } => Self::Usage(error.to_string()),
            EnqueueError::Unrelated(_) => Self::Stopped(error.to_string()),
            EnqueueError::Store(error) => error.into(),
        }
    }
}

impl From<PipelineError> for Error {
    fn from(error: PipelineError) -> Self {
        let message = error.to_string();
        match error {
            PipelineError::Enqueue(error) => error.into(),
            PipelineError::UnknownRun { .. }
            | PipelineError::NoPage(_)
            | PipelineError::BadQuestion(_)
            | PipelineError::Cadence(_) => Self::Usage(message),
            PipelineError::Differs(differences) => Self::Differs(message, differences),
            PipelineError::Unverified(_) => Self::Differs(message, Vec::new()),
            PipelineError::Stopped(_)
            | PipelineError::Held { .. }
            | PipelineError::FolderHeld { .. }
            | PipelineError::Network(NetworkError::Stopped(_)) => Self::Stopped(message),
            PipelineError::Interrupted => Self::Interrupted,
            _ => Self::Failed(message),
        }
    }
}

impl From<TrendError> for Error {
    fn from(error: TrendError) -> Self {
        let message = error.to_string();
        match error {
            TrendError::Pipeline(error) => error.into(),
            TrendError::Window { .. }
            | TrendError::Config { .. }
            | TrendError::NotAFile(_)
            | TrendError::OtherSources(_)
            | TrendError::OtherCrawl(_) => Self::Usage(message),
            TrendError::Stopped(_) => Self::Stopped(message),
            TrendError::NoToken | TrendError::Unwritable { .. } | TrendError::Dropped(_) => Self::Failed(message),
        }
    }
}
