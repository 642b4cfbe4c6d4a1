//! `pgtrawl why`.

use pgtrawl_pipeline::UrlArgument;
use pgtrawl_pipeline::explain::{self, Explanation, UrlStatus};
use pgtrawl_sources::redact;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A page, a document's URL as the manifest has it, or a seed; without a scheme, https is meant
    url: String,
    /// Print the story as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let run = args.corpus.latest_run(&store).await?;
    let UrlArgument { text: asked, page } = &UrlArgument::new(&args.url);
    let explanation = Explanation::of(&store, &run, asked, page.as_ref().ok().cloned()).await?;
    if let (UrlStatus::Unlinked, None, Err(fault)) = (&explanation.status, explanation.change, page) {
        return Err(Error::Usage(format!(
            "'{}' is no document or seed of this run, and {fault}; give a whole URL, such as https://example.org/page",
            redact(asked)
        )));
    }
    console::say(if args.json {
        serde_json::json!(explanation).to_string()
    } else {
        explain::lines(&explanation).join("\n")
    })
}
