//! `pgtrawl unschedule`.

use std::collections::BTreeSet;
use std::ffi::OsString;

use pgtrawl_enqueuer::read_sources;
use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::schedule::{remove_sources, unschedule};
use pgtrawl_store::RunState;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Remove only these sources from the schedule; their documents go with its next run
    #[arg(value_name = "SOURCE")]
    sources: Vec<OsString>,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let corpus = &args.corpus.name;
    if !args.sources.is_empty() {
        let names = names_in(&args.sources)?;
        remove_sources(&store, corpus, &names).await?;
        let removed = count(names.len() as u64, "source");
        return console::say(format_args!("removed {removed} from the corpus '{corpus}', as of its next run"));
    }
    unschedule(&store, corpus).await?;
    let rest = match store.latest_run(corpus).await? {
        Some(run) if run.state == RunState::Open => "its open run goes on, unless you `pgtrawl cancel` it",
        _ => "its documents stay",
    };
    console::say(format_args!("the corpus '{corpus}' is no longer scheduled; {rest}"))
}

fn names_in(sources: &[OsString]) -> Result<BTreeSet<String>, Error> {
    let names = read_sources(sources)?.into_iter().map(|line| match line.meaning {
        Ok(source) => Ok(source.name),
        Err(fault) => Err(Error::Usage(format!("{}: '{}' is no source: {fault}", line.origin, line.text))),
    });
    names.collect()
}
