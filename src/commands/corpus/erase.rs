//! `pgtrawl erase`.

use pgtrawl_model::printable;
use pgtrawl_pipeline::{plan_erasure, undo_erasure};
use pgtrawl_settings::units;

use crate::console;
use crate::exit::Error;
use crate::flags::DatabaseFlags;

const COPIES: &str = "exported folders change at their next export, and backups of the database do not";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A document or one of its aliases
    #[arg(value_name = "URL", required = true)]
    urls: Vec<String>,
    /// Go ahead; what is stored cannot be brought back
    #[arg(long)]
    yes: bool,
    /// Let later runs request these URLs again
    #[arg(long)]
    undo: bool,
    /// Accepted as by other commands; an erasure holds for every corpus of the database
    #[arg(long, value_name = "NAME", value_parser = units::label)]
    corpus: Option<String>,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(Args { urls, yes, undo, database, .. }: Args) -> Result<(), Error> {
    let store = database.open_existing().await?;
    if undo {
        for url in &urls {
            undo_erasure(&store, url).await?;
        }
        return console::say("the erasure is lifted, and the next run requests what it covered");
    }
    // Nothing is erased unless every URL is known.
    let mut plans = Vec::new();
    for url in &urls {
        plans.extend(plan_erasure(&store, url).await?);
    }
    let verb = if yes { "erased" } else { "would erase" };
    for plan in &plans {
        if yes {
            store.erase(&plan.erasure).await?;
        }
        for (corpus, url) in &plan.documents {
            console::say(printable(&format!("{verb} {url} in the corpus '{corpus}'")))?;
        }
    }
    if plans.is_empty() {
        console::say("all of that is erased already")
    } else if yes {
        console::say(format_args!("the feed carries the deletes; {COPIES}"))
    } else {
        Err(Error::Usage(format!("nothing is erased yet; add --yes. Then {COPIES}")))
    }
}
