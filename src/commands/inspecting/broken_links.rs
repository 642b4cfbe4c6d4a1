//! `pgtrawl broken-links`.

use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::{BrokenLink, broken_links, published_run};

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print a JSON object for each link
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let links = broken_links(&store, &published_run(&store, &args.corpus.name).await?).await?;
    for link @ BrokenLink { url, reason, referrers } in &links {
        let text = || referrers.iter().fold(format!("{url}: {reason}"), |text, referrer| text + "\n  from " + referrer);
        console::say(if args.json { serde_json::json!(link).to_string() } else { text() })?;
    }
    console::tell(count(links.len() as u64, "broken link"));
    Ok(())
}
