//! `pgtrawl trigger`.

use pgtrawl_pipeline::schedule::{sources_of, trigger};

use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};
use crate::{input_files, report};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the schedule as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let corpus = &args.corpus.name;
    let schedule = trigger(&store, corpus).await?;
    let advice = "this run uses what was stored before; run `pgtrawl schedule` again, with --now";
    input_files::warn_of_edits(&sources_of(&store, corpus).await?.config.rules.input_files, advice);
    report::schedule::print(&store, corpus, &schedule, &format!("the corpus '{corpus}' is triggered"), args.json).await
}
