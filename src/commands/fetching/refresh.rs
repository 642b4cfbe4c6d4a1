//! `pgtrawl refresh`.

use pgtrawl_pipeline::{Caller, open_refresh, retry};

use crate::exit::Error;
use crate::flags::{
    ArchiFlag, CorpusFlag, DatabaseFlags, OutputFlags, PublishFlags, SummaryFlags, WebhookFlag, WorkerFlags, conclude,
};
use crate::input_files;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A document to download again, or a page to add until the next ingest
    #[arg(value_name = "URL", required = true)]
    urls: Vec<String>,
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
    worker: WorkerFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let webhook = args.webhook.webhook()?;
    let preparing = async {
        let output = args.archi.add_to(args.output.checked()?, &args.corpus.name).await?;
        let crawler = args.worker.crawler()?;
        let publish = args.publish.options(output, webhook, &args.summary)?;
        let store = args.database.open_existing().await?;
        let run = open_refresh(&store, &args.corpus.name, &args.urls, caller).await?;
        Ok::<_, Error>((crawler, publish, store, run))
    };
    let (crawler, publish, store, run) = caller.unless_stopped(preparing).await?;
    input_files::warn_of_edits(&run.config.rules.input_files, &input_files::advice_after("a refresh"));
    let outcome = retry(&store, &run, &crawler, &publish, caller).await?;
    conclude(&store, outcome, &args.summary, caller).await
}
