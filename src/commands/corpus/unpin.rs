//! `pgtrawl unpin`.

use pgtrawl_pipeline::unpin;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// As it was given to `pin`
    #[arg(id = "pin", value_name = "NAME")]
    name: String,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    unpin(&store, &args.corpus.name, &args.name).await?;
    console::say(format_args!("the pin '{}' is gone, and its run is pruned like any other", args.name))
}
