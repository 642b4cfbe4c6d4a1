//! `pgtrawl show`.

use std::io::{self, IsTerminal, Write};

use pgtrawl_model::printable;
use pgtrawl_pipeline::{named_run, show};

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A document's URL; without a scheme, https is meant
    url: String,
    /// Read this pinned or kept run, instead of the latest
    #[arg(long, value_name = "NAME|RUN_ID")]
    run: Option<String>,
    /// Print the bytes that were served
    #[arg(long)]
    raw: bool,
    /// Print its row of documents.jsonl
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let store = args.database.open_existing().await?;
    let shown = show(&store, &named_run(&store, &args.corpus.name, args.run.as_deref()).await?, &args.url).await?;
    let bytes = match shown.markdown {
        _ if args.raw && !io::stdout().is_terminal() => store.body(shown.document.body).await?,
        _ if args.raw => inert(&String::from_utf8_lossy(&store.body(shown.document.body).await?)).into_bytes(),
        _ if args.json => (inert_json(&shown.line.to_string()) + "\n").into_bytes(),
        Ok(markdown) => inert(&markdown).into_bytes(),
        Err(reason) => {
            return Err(Error::Failed(format!("{} has no text: {reason}; --raw prints its bytes", shown.document.url)));
        }
    };
    let mut output = io::stdout().lock();
    console::reached_reader(output.write_all(&bytes).and_then(|()| output.flush())).map(drop)
}

/// Keeps lines and tabs, and nothing else that steers a terminal. A pipe often ends in one.
fn inert(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.replace("\r\n", "\n").split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// JSON escapes only the control characters of ASCII by itself.
fn inert_json(json: &str) -> String {
    let escaped = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    json.chars().map(escaped).collect()
}
