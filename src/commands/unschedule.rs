//! `pgtrawl unschedule`.

use pgtrawl_pipeline::schedule::unschedule;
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
    let (store, corpus) = (args.database.open_existing().await?, &args.corpus.name);
    unschedule(&store, corpus).await?;
    let rest = match store.latest_run(corpus).await? {
        Some(run) if run.state == RunState::Open => "its open run goes on, unless you `pgtrawl cancel` it",
        _ => "its documents stay",
    };
    console::say(format_args!("the corpus '{corpus}' is no longer scheduled; {rest}"))
}
