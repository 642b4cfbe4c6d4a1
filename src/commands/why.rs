//! `pgtrawl why`.

use pgtrawl_model::WebUrl;
use pgtrawl_pipeline::explain::{Explanation, UrlStatus};
use pgtrawl_sources::{files, redact};

use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};
use crate::{console, report};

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
    let asked = &files::as_url(args.url.trim());
    let has_scheme = asked.contains("://");
    let address = if has_scheme { WebUrl::parse(asked) } else { WebUrl::parse(&format!("https://{asked}")) };
    let explanation = Explanation::of(&store, &run, asked, address.as_ref().ok().cloned()).await?;
    if let (UrlStatus::Unlinked, None, Err(fault)) = (&explanation.status, explanation.change, address) {
        return Err(Error::Usage(format!(
            "'{}' is no document or seed of this run, and {fault}; give a whole URL, such as https://example.org/page",
            redact(asked)
        )));
    }
    console::say(if args.json {
        serde_json::json!(explanation).to_string()
    } else {
        report::explain::lines(&explanation).join("\n")
    })
}
