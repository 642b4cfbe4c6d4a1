//! `pgtrawl pin`.

use pgtrawl_pipeline::{pin, pins};
use pgtrawl_settings::units;
use uuid::Uuid;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};
use crate::report::table;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Without one, the corpus's pins are listed
    #[arg(id = "pin", value_name = "NAME", value_parser = name)]
    name: Option<String>,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

fn name(text: &str) -> Result<String, String> {
    if text.parse::<Uuid>().is_ok() {
        return Err("that is a run id; give a name for the published run, such as baseline".to_owned());
    }
    units::label(text)
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let corpus = &args.corpus.name;
    if let Some(name) = args.name {
        let run = pin(&store, corpus, &name).await?;
        return console::say(format_args!("the run {} is pinned as '{name}'", run.id));
    }
    args.corpus.latest_run(&store).await?;
    let rows = pins(&store, corpus).await?.into_iter().map(|(name, run)| vec![name, run.id.to_string()]);
    console::say(table::lines(&["PIN", "RUN"], rows).join("\n"))
}
