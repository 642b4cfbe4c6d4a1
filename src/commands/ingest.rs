//! `pgtrawl ingest`: the enqueuer, a worker and the finalizer in one process.

use std::time::Instant;

use pgtrawl_enqueuer::enqueue;
use pgtrawl_finalizer::Checks;
use pgtrawl_model::RunConfig;
use pgtrawl_store::Opening;

use crate::conclusion::Conclusion;
use crate::crew::work_on;
use crate::exit::Error;
use crate::flags::{
    ArchiFlag, CorpusFlag, DatabaseFlags, LimitFlags, OutputFlags, PublishFlags, RestartFlags, SourceFlags,
    SummaryFlags, WorkerFlags,
};
use crate::interrupt::Interrupt;
use crate::report;
use crate::settings::SettingsFile;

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

pub(crate) async fn run(args: Args, file: &SettingsFile, interrupt: &Interrupt) -> Result<(), Error> {
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let (began, allow_removals) = (Instant::now(), args.publish.allow_removals);
    let opening = async {
        let seeds = args.sources.seeds(file).await?;
        let fetcher = args.worker.fetcher()?;
        args.output.check()?;
        let archi = args.archi.open(&args.output, &args.corpus.name).await?;
        let store = args.database.open().await?;
        let config = RunConfig { rules: args.sources.rules(file, &seeds), limits: args.limits.limits(file) };
        let enqueue_options = args.restart.enqueue_options(&args.corpus, allow_removals, args.output.out.is_some());
        let (opening, run) = enqueue(&store, &seeds, &config, enqueue_options).await?;
        if opening != Opening::Started {
            report::tell(format_args!("carrying on with the run {}", run.id));
        }
        Ok((fetcher, archi, store, run))
    };
    let (fetcher, archi, store, run) = interrupt.or(opening).await?;
    let run = work_on(&store, &run, &fetcher, &args.worker.options(true, Some(run.no)), interrupt).await?;
    let conclusion = Conclusion {
        checks: Checks { against: None, allow_removals },
        output: &args.output,
        archi: archi.as_ref(),
        keep_runs: args.publish.keep_runs,
        summary: &args.summary,
        began: Some(began),
    };
    interrupt.or(conclusion.reach(&store, &run)).await
}
