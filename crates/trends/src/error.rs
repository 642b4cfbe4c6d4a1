//! Why a trend crawl or an experiment ends without its files.

use std::io;
use std::path::PathBuf;

use pgtrawl_enqueuer::EnqueueError;
use pgtrawl_finalizer::FinalizeError;
use pgtrawl_pipeline::PipelineError;
use pgtrawl_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum TrendError {
    #[error("the window would end on {last}, before --since {first}; correct one")]
    Window { first: String, last: String },
    #[error("--config {}: {cause}", path.display())]
    Config { path: PathBuf, cause: String },
    #[error("{} is not a regular file; choose another path", .0.display())]
    NotAFile(PathBuf),
    #[error("the corpus '{0}' holds other sources, which this crawl would replace; choose another --topic")]
    OtherSources(String),
    #[error(
        "the corpus '{0}' has an unfinished crawl with another window, API or queries; repeat that crawl's command to \
         finish it, or pass --restart to drop it"
    )]
    OtherCrawl(String),
    #[error("GITHUB_TOKEN is not set; put a token there, or name a file in GITHUB_TOKEN_FILE")]
    NoToken,
    #[error("cannot write {}: {cause}; make room there, or choose another folder", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("the crawl was dropped, and nothing is written: {0}; run it again")]
    Dropped(String),
    #[error(
        "the crawl stopped, and nothing is written: {0}. Run the same command again: it waits out any pause, and \
         carries on where this one stopped"
    )]
    Stopped(String),
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
}

macro_rules! through_pipeline {
    ($($error:ty),*) => {$(
        impl From<$error> for TrendError {
            fn from(error: $error) -> Self {
                Self::Pipeline(error.into())
            }
        }
    )*};
}

through_pipeline!(EnqueueError, FinalizeError, StoreError);
