//! `pgtrawl ingest`: the enqueuer, a worker and the finalizer in one process.

use std::time::Instant;

use pgtrawl_pipeline::{Caller, ingest};
use pgtrawl_settings::SettingsFile;

use crate::exit::Error;
use crate::flags::{
    ArchiFlag, CorpusFlag, DatabaseFlags, LimitFlags, OutputFlags, PublishFlags, RestartFlags, SourceFlags,
    SummaryFlags, WebhookFlag, WorkerFlags, conclude,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    sources: SourceFlags,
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
    restart: RestartFlags,
    #[command(flatten)]
    publish: PublishFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    worker: WorkerFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile, caller: Caller<'_>) -> Result<(), Error> {
    let webhook = args.webhook.webhook()?;
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let preparing = async {
        let began = Instant::now();
        let seeds = args.sources.seeds(file).await?;
        let crawler = args.worker.crawler_for(&seeds, began)?;
        let output = args.archi.add_to(args.output.checked()?, &args.corpus.name).await?;
        Ok::<_, Error>((
            crawler,
            seeds,
            args.publish.options(output, webhook, &args.summary)?,
            args.database.open().await?,
        ))
    };
    let (crawler, seeds, publish, store) = caller.unless_stopped(preparing).await?;
    let config = args.sources.config(file, &seeds, args.limits.limits(file));
    let opening = args.restart.enqueue_options(&args.corpus, publish.allow_removals, publish.output.is_some());
    let outcome = ingest(&store, (seeds, &config), opening, &crawler, &publish, caller).await?;
    conclude(&store, outcome, &args.summary, caller).await
}
