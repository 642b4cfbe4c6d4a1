//! `pgtrawl report`.

use pgtrawl_pipeline::report::Report;

use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};
use crate::{console, report};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print it as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let found = Report::of(&store, &args.corpus.name).await?;
    console::say(if args.json {
        serde_json::json!(found).to_string()
    } else {
        report::sources::lines(&found).join("\n")
    })
}
