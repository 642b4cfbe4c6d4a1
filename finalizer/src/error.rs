//! The finalizer's errors.

use pgtrawl_export::ExportError;
use pgtrawl_store::StoreError;

/// Why a run could not be finalized or written out.
#[derive(Debug, thiserror::Error)]
pub enum FinalizeError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Export(#[from] ExportError),
}
