//! `pgtrawl resume`.

use pgtrawl_pipeline::humanize::count;
use pgtrawl_store::RunState;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags, StopFlags};

#[derive(Debug, clap::Args)]
#[command(after_help = "A run that had a budget or a deadline gets the same again, unless a new one is given.")]
pub(crate) struct Args {
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    stop: StopFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let run = args.corpus.latest_run(&store).await?;
    let limits = args.stop.over(run.config.limits);
    if !matches!(run.state, RunState::Open | RunState::Stopped) {
        return Err(args.corpus.has_nothing_to("resume", run.state));
    }
    store.reopen_run(run.no, &limits).await?;
    let budget = limits.budget.map(|budget| format!(", for {}", count(budget, "request")));
    let deadline =
        limits.deadline_ms.map(|ms| format!(", for {}", pgtrawl_pipeline::humanize::span(ms as f64 / 1000.0)));
    console::say(format_args!(
        "the run {} is open{}{}",
        run.id,
        budget.unwrap_or_default(),
        deadline.unwrap_or_default()
    ))?;
    if !store.activity(0).await?.workers.iter().any(|worker| worker.only_run.is_none_or(|id| id == run.id)) {
        console::tell(
            "warning: no worker is live; run the same `ingest` again, or `pgtrawl worker --until-idle` and then \
             `pgtrawl finalize`",
        );
    }
    Ok(())
}
