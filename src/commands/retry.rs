//! `pgtrawl retry`: an ingest that starts with the latest run's good answers.

use std::time::Instant;

use pgtrawl_finalizer::Checks;
use pgtrawl_store::{Run, RunState, Store};

use crate::conclusion::Conclusion;
use crate::crew::work_on;
use crate::exit::Error;
use crate::flags::{
    ArchiFlag, CorpusFlag, DatabaseFlags, OutputFlags, PublishFlags, StopFlags, SummaryFlags, WorkerFlags,
};
use crate::interrupt::Interrupt;
use crate::report;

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

pub(crate) async fn run(args: Args, interrupt: &Interrupt) -> Result<(), Error> {
    let began = Instant::now();
    let opening = async {
        let fetcher = args.worker.fetcher()?;
        args.output.check()?;
        let archi = args.archi.open(&args.output, &args.corpus.name).await?;
        let store = args.database.open_existing().await?;
        let run = open(&args, &store).await?;
        Ok((fetcher, archi, store, run))
    };
    let (fetcher, archi, store, mut run) = interrupt.or(opening).await?;
    let is_open = run.state == RunState::Open;
    if args.enqueue_only {
        let line = format!("the run {} is {}", run.id, run.state);
        let object = serde_json::json!({"run_id": run.id, "state": run.state});
        report::say(if args.summary.json { object.to_string() } else { line });
        return Ok(());
    }
    if is_open {
        run = work_on(&store, &run, &fetcher, &args.worker.options(true, Some(run.no)), interrupt).await?;
    }
    let conclusion = Conclusion {
        checks: Checks { against: None, allow_removals: args.publish.allow_removals },
        output: &args.output,
        archi: archi.as_ref(),
        keep_runs: args.publish.keep_runs,
        summary: &args.summary,
        began: is_open.then_some(began),
    };
    interrupt.or(conclusion.reach(&store, &run)).await
}

/// The retry, or the published run if that left nothing to retry.
async fn open(args: &Args, store: &Store) -> Result<Run, Error> {
    let latest = args.corpus.latest_run(store).await?;
    if latest.state == RunState::Published && store.progress(latest.id).await?.failed == 0 {
        report::tell("no page failed in the latest run, so nothing is requested");
        return Ok(latest);
    }
    store.retry_run(latest.no, &args.stop.over(latest.config.limits)).await?.ok_or_else(|| {
        Error::Failed(format!(
            "the corpus '{}' has an unfinished run, whose failures are not all known; finish it with the command that \
             began it, or `pgtrawl cancel` it, then retry",
            args.corpus.name
        ))
    })
}
