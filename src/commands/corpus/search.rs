//! `pgtrawl search`.

use std::io::{self, IsTerminal};

use crate::exit::Error;
use crate::flags::{DatabaseFlags, ReaderFlags};
use crate::{console, report};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Plain words, a question, or a name such as --mem-per-cpu
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The rest of a query that was typed without quotes.
    #[arg(hide = true)]
    words: Vec<String>,
    /// How many chunks to give, at most 1000
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: u16,
    /// Print a line of JSON for each, with the chunk's fields and its score
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reader: ReaderFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    // Taken for a word, a mistyped --label would search every document.
    if args.query.starts_with("--") && !args.words.is_empty() {
        let flag = pgtrawl_model::printable(&args.query);
        return Err(Error::Usage(format!(
            "search has no flag {flag}; if it is part of the query, put the query in quotes"
        )));
    }
    let store = args.database.open_existing().await?;
    let query = [args.query].into_iter().chain(args.words).collect::<Vec<_>>().join(" ");
    let reader = args.reader.reader(&store);
    let hits = reader.search(&query, args.limit, !args.json).await?;
    if hits.is_empty() {
        let labelled = if reader.has_labels() { " with these labels" } else { "" };
        console::tell(format_args!(
            "no chunk{labelled} has any of these words; the commonest, such as 'the', are not indexed"
        ));
        return Ok(());
    }
    if args.json {
        return console::say_json_lines(&hits).map(drop);
    }
    let is_styled = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    console::say(report::hits::text(&hits, is_styled))
}
