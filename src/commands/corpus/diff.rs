//! `pgtrawl diff`.

use pgtrawl_model::{Change, ChangeKind, printable};
use pgtrawl_pipeline::{diff, named_run};

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A pin's name or a run id
    from: String,
    /// Likewise [default: the latest published run]
    to: Option<String>,
    /// Print rows like those of changes.jsonl
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let from = named_run(&store, &args.corpus.name, Some(&args.from)).await?;
    let to = named_run(&store, &args.corpus.name, args.to.as_deref()).await?;
    let line =
        |change: &Change| if args.json { serde_json::json!(change).to_string() } else { describe(change) } + "\n";
    diff(&store, (&from, &to), |page| console::write(&page.iter().map(line).collect::<String>())).await
}

fn describe(change: &Change) -> String {
    let (kind, note) = match change.change {
        ChangeKind::Added => ("added", ""),
        ChangeKind::Changed => ("changed", if change.text_changed { "" } else { " (the same text)" }),
        ChangeKind::Removed => ("removed", ""),
    };
    format!("{kind:7}  {}{note}", printable(&change.url))
}
