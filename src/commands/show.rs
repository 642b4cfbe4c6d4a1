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
    let mut bytes = match shown.markdown {
        _ if args.raw => store.body(shown.document.body).await?,
        _ if args.json => return console::say(shown.line),
        Ok(markdown) => markdown.into_bytes(),
        Err(reason) => {
            return Err(Error::Failed(format!("{} has no text: {reason}; --raw prints its bytes", shown.document.url)));
        }
    };
    let mut output = io::stdout().lock();
    if output.is_terminal() {
        let line = |line: &str| printable(&line.replace('\t', "    ")) + "\n";
        bytes = String::from_utf8_lossy(&bytes).lines().map(line).collect::<String>().into_bytes();
    }
    console::reached_reader(output.write_all(&bytes).and_then(|()| output.flush())).map(drop)
}
