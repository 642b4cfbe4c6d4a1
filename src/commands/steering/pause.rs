//! `pgtrawl pause`.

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
    store.stop_run(run.no, "it was paused").await?;
    match store.run(run.no).await?.state {
        RunState::Stopped => {
            console::say(format_args!("the run {} is paused; `pgtrawl resume` opens it again", run.id))
        }
        state => Err(args.corpus.has_nothing_to("pause", state)),
    }
}
