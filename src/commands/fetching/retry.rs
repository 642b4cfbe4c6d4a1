//! `pgtrawl retry`: a run that requests only what failed in the latest one.

use pgtrawl_pipeline::{Caller, open_retry, retry};

use crate::exit::Error;
use crate::flags::{
    ArchiFlag, CorpusFlag, DatabaseFlags, OutputFlags, PublishFlags, StopFlags, SummaryFlags, WebhookFlag, WorkerFlags,
    conclude,
};
use crate::{console, input_files};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only open the run, and leave it to `worker` and `finalize`
    #[arg(long)]
    enqueue_only: bool,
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
    stop: StopFlags,
    #[command(flatten)]
    worker: WorkerFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let webhook = args.webhook.webhook()?;
    let preparing = async {
        let crawler = args.worker.crawler()?;
        let output = args.archi.add_to(args.output.checked()?, &args.corpus.name).await?;
        let publish = args.publish.options(output, webhook, &args.summary)?;
        let store = args.database.open_existing().await?;
        let run = open_retry(&store, &args.corpus.name, &publish.text, |limits| args.stop.over(limits), caller).await?;
        Ok::<_, Error>((crawler, publish, store, run))
    };
    let (crawler, publish, store, run) = caller.unless_stopped(preparing).await?;
    input_files::warn_of_edits(&run.config.rules.input_files, &input_files::advice_after("a retry"));
    if args.enqueue_only {
        publish.text.apply(&store, &run.corpus).await?;
        let line = format!("the run {} is {}", run.id, run.state);
        let object = serde_json::json!({"run_id": run.id, "state": run.state});
        return console::say(if args.summary.json { object.to_string() } else { line });
    }
    let outcome = retry(&store, &run, &crawler, &publish, caller).await?;
    conclude(&store, outcome, &args.summary, caller).await
}
