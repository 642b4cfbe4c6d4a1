//! The feed, for a consumer that does not speak SQL.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use pgtrawl_store::Store;

use crate::corpus::published_run;
use crate::error::PipelineError;

/// A consumer's batch, as JSON lines in a temporary file.
///
/// The reader may take hours to embed them, and a snapshot that stayed open so long would slow the queue.
pub async fn read_feed(store: &Store, corpus: &str, consumer: &str, chunks: bool) -> Result<File, PipelineError> {
    published_run(store, corpus).await?;
    let mut spool = BufWriter::with_capacity(1 << 16, tempfile::tempfile().map_err(PipelineError::Spool)?);
    store.read_feed(corpus, consumer, chunks, |row| writeln!(spool, "{row}").map_err(PipelineError::Spool)).await?;
    spool.rewind().map_err(PipelineError::Spool)?;
    Ok(spool.into_parts().0)
}

pub async fn forget_consumer(store: &Store, corpus: &str, consumer: &str) -> Result<(), PipelineError> {
    let unknown = || PipelineError::UnknownConsumer { corpus: corpus.to_owned(), consumer: consumer.to_owned() };
    store.forget_consumer(corpus, consumer).await?.then_some(()).ok_or_else(unknown)
}
