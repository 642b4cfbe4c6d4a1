//! How a command ends when it does not succeed, and the exit code for each way.

use pgtrawl_enqueuer::{EnqueueError, ListError};
use pgtrawl_export::ExportError;
use pgtrawl_fetch::SetupError;
use pgtrawl_finalizer::FinalizeError;
use pgtrawl_reference::NetworkError;
use pgtrawl_store::{LocalError, StoreError};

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
    Differs(String),
    /// A guardrail stopped the run.
    #[error("{0}")]
    Stopped(String),
    /// A signal, with its number.
    #[error("interrupted; run the same command again to carry on")]
    Interrupted(u8),
}

impl Error {
    pub(crate) fn code(&self) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::Usage(_) => 2,
            Self::Differs(_) => 3,
            Self::Stopped(_) => 4,
            Self::Interrupted(signal) => 128 + signal,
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

ends_as!(Failed: StoreError, LocalError, ExportError, FinalizeError);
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

impl From<NetworkError> for Error {
    fn from(error: NetworkError) -> Self {
        match error {
            NetworkError::Stopped(reason) => Self::Stopped(format!(
                "the run stopped: {reason}; `sequential` keeps nothing, so raise the limit, or use `ingest`, which resumes"
            )),
            NetworkError::Spool(_) => Self::Failed(error.to_string()),
        }
    }
}
