//! `pgtrawl finalize`.

use std::path::PathBuf;

use pgtrawl_pipeline::{Caller, PublishOptions, finalize, read_hashes};

use crate::exit::Error;
use crate::flags::{
    ArchiFlag, CorpusFlag, DatabaseFlags, OutputFlags, PublishFlags, SummaryFlags, WebhookFlag, conclude,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Wait until the workers are done
    #[arg(long)]
    wait: bool,
    /// Also compare with this manifest, such as one from `pgtrawl sequential`
    #[arg(long, value_name = "MANIFEST")]
    against: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    archi: ArchiFlag,
    #[command(flatten)]
    summary: SummaryFlags,
    #[command(flatten)]
    webhook: WebhookFlag,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    publish: PublishFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let webhook = args.webhook.webhook()?;
    let against = args.against.as_deref().map(read_hashes).transpose();
    let against = against.map_err(|error| Error::Usage(format!("--against: {error}")))?;
    let output = args.archi.add_to(args.output.checked()?, &args.corpus.name).await?;
    let publish = PublishOptions { against, ..args.publish.options(output, webhook, &args.summary)? };
    let store = args.database.open_existing().await?;
    let outcome = finalize(&store, &args.corpus.name, args.wait, &publish, caller).await?;
    conclude(&store, outcome, &args.summary, caller).await
}
