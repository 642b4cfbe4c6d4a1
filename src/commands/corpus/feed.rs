//! `pgtrawl feed`.

use std::io::{self, Write};

use pgtrawl_pipeline::{forget_consumer, read_feed};
use pgtrawl_settings::units;
use uuid::Uuid;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Whose position it is; a new name gets everything
    #[arg(long, value_name = "NAME", value_parser = units::label)]
    consumer: Option<String>,
    /// Print chunks instead of documents
    #[arg(long)]
    chunks: bool,
    /// Move the position to this run, which a batch that has been applied names
    #[arg(long, value_name = "RUN_ID", conflicts_with = "forget", value_parser = batch)]
    ack: Option<Batch>,
    /// Drop the consumer, so that deletes are no longer kept for it
    #[arg(long)]
    forget: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

/// The run that a batch's rows name. An empty one has none.
#[derive(Clone, Debug)]
struct Batch(Option<Uuid>);

fn batch(text: &str) -> Result<Batch, uuid::Error> {
    Some(text).filter(|text| !text.is_empty()).map(str::parse).transpose().map(Batch)
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let unnamed = || Error::Usage("the feed keeps a position for each reader; name yours with --consumer NAME".into());
    let corpus = &args.corpus.name;
    let consumer = &args.consumer.ok_or_else(unnamed)?;
    let store = args.database.open_existing().await?;
    if args.forget {
        return Ok(forget_consumer(&store, corpus, consumer).await?);
    }
    let known = store.consumer_names(corpus).await?;
    if let Some(Batch(run)) = args.ack {
        store.acknowledge(corpus, consumer, run).await?;
        tell_if_new(consumer, &known);
        return Ok(());
    }
    let mut batch = read_feed(&store, corpus, consumer, args.chunks).await?;
    tell_if_new(consumer, &known);
    let mut output = io::stdout();
    // A slow reader must not keep Ctrl-C from being heard.
    let copied = tokio::task::spawn_blocking(move || io::copy(&mut batch, &mut output).and_then(|_| output.flush()));
    console::reached_reader(copied.await.map_err(io::Error::other).flatten()).map(drop)
}

/// A mistyped name would hold back the expiry of deletes for ever.
fn tell_if_new(consumer: &String, known: &[String]) {
    if !known.contains(consumer) {
        let others = if known.is_empty() { "no other".to_owned() } else { known.join(", ") };
        console::tell(format_args!(
            "'{consumer}' is a new consumer (the corpus has {others}), and deletes are now kept for it; if the name is \
             mistyped, run this again with --forget"
        ));
    }
}
