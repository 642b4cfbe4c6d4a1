//! `pgtrawl export`.

use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::{Caller, Output, export, named_run};

use crate::console;
use crate::exit::Error;
use crate::flags::{ArchiFlag, ChunkFlags, CorpusFlag, DatabaseFlags, OutputFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    output: OutputFlags,
    /// Write this pinned or kept run, instead of the latest
    #[arg(long, value_name = "NAME|RUN_ID")]
    run: Option<String>,
    /// List in changes.jsonl all that changed since this run, whatever the folder holds
    #[arg(long, value_name = "NAME|RUN_ID")]
    since: Option<String>,
    #[command(flatten)]
    archi: ArchiFlag,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    cut: ChunkFlags,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let output = args.archi.add_to(args.output.output(), &args.corpus.name).await?;
    let output = output.ok_or_else(|| Error::Usage("export needs a folder; give --out DIR".into()))?;
    let output = Output { cut: args.cut.request()?, ..output };
    let store = args.database.open_existing().await?;
    let run = named_run(&store, &args.corpus.name, args.run.as_deref()).await?;
    let since = match &args.since {
        Some(name) => Some(named_run(&store, &args.corpus.name, Some(name)).await?),
        None => None,
    };
    let exported = export(&store, &run, &output, since.as_ref(), caller).await?;
    let documents = exported.documents;
    let written = exported.written;
    let removed = exported.removed;
    if args.json {
        let unconverted = exported.unconverted.len();
        console::say(serde_json::json!({
            "run_id": run.id, "documents": documents, "written": written, "removed": removed, "unconverted": unconverted,
        }))
    } else {
        let documents = count(documents, "document");
        let written = count(written, "file");
        let out = output.folder.display();
        console::say(format_args!("{documents} in {out}: {written} written, {removed} removed"))
    }
}
