//! `pgtrawl worker`.

use pgtrawl_pipeline::{Caller, with_fleet_tasks};
use pgtrawl_worker::{Ending, work};

use crate::console;
use crate::exit::Error;
use crate::flags::{DatabaseFlags, WorkerFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Exit once no open run has work left
    #[arg(long)]
    until_idle: bool,
    #[command(flatten)]
    worker: WorkerFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let fetcher = args.worker.fetcher()?;
    let store = caller.unless_stopped(args.database.open()).await?;
    let options = with_fleet_tasks(args.worker.options(args.until_idle), &fetcher);
    let ending = work(&store, fetcher, &options, caller.stop).await?;
    if let Ending::Stranded(fetch_kinds) = ending {
        for fetch_kind in fetch_kinds {
            let name = fetch_kind.name();
            let needs = fetch_kind.needs();
            console::tell(format_args!(
                "warning: {name} jobs are left, and no live worker has {needs}; start one that has"
            ));
        }
    }
    Ok(())
}
