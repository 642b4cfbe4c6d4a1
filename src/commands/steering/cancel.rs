//! `pgtrawl cancel`.

use pgtrawl_store::RunState;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let run = args.corpus.latest_run(&store).await?;
    store.cancel_run(run.no).await?;
    match store.run(run.no).await?.state {
        RunState::Cancelled => {
            console::say(format_args!("the run {} is cancelled; what was published before it stays", run.id))
        }
        state => Err(args.corpus.has_nothing_to("cancel", state)),
    }
}
