//! `pgtrawl ls`.

use pgtrawl_model::printable;
use pgtrawl_pipeline::humanize::{count, size};
use pgtrawl_pipeline::reader::MAX_LISTED;
use pgtrawl_store::ListedDocument;

use crate::console;
use crate::exit::Error;
use crate::flags::{DatabaseFlags, ReaderFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only the documents of this source
    #[arg(long, value_name = "LINE")]
    source: Option<String>,
    /// Print a line of JSON for each
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reader: ReaderFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let reader = args.reader.reader(&store);
    let seed = match &args.source {
        Some(typed) => Some(reader.source_named(typed).await?),
        None => None,
    };
    let mut next = Some(String::new());
    while let Some(after) = next {
        let (page, more) = reader.list(seed.as_deref(), &after, MAX_LISTED).await?;
        let is_read = if args.json {
            console::say_json_lines(&page)?
        } else {
            console::write(&page.iter().map(line).collect::<String>())?
        };
        next = more.filter(|_| is_read);
    }
    Ok(())
}

fn line(document: &ListedDocument) -> String {
    let chunks = document.chunks.map(|chunks| format!("{:>11}  ", count(chunks, "chunk"))).unwrap_or_default();
    let title = document.title.as_deref().unwrap_or_default();
    printable(format!("{:>10}  {chunks}{}  {title}", size(document.bytes), document.url).trim_end()) + "\n"
}
