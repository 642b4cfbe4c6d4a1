//! `pgtrawl drop`.

use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::latest_run;
use pgtrawl_settings::units;

use crate::console;
use crate::exit::Error;
use crate::flags::DatabaseFlags;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The corpus to delete
    #[arg(long, value_name = "NAME", value_parser = units::label)]
    corpus: String,
    /// Go ahead; this cannot be undone
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(Args { corpus, yes, database }: Args) -> Result<(), Error> {
    let store = database.open_existing().await?;
    latest_run(&store, &corpus).await?;
    if !yes {
        let consumers = store.consumers().await?.iter().filter(|consumer| consumer.corpus == corpus).count();
        let pins = count(store.pins(&corpus).await?.len() as u64, "pin");
        let consumers = count(consumers as u64, "consumer");
        return Err(Error::Usage(format!(
            "this would delete every run and document of the corpus '{corpus}', with {pins} and {consumers}; add --yes"
        )));
    }
    store.drop_corpus(&corpus).await?;
    console::say(format_args!("the corpus '{corpus}' is deleted; its exported files stay"))
}
