//! `pgtrawl export`.

use pgtrawl_pipeline::phrases::count;
use pgtrawl_pipeline::{Caller, export, published_run};
use uuid::Uuid;

use crate::console;
use crate::exit::Error;
use crate::flags::{ArchiFlag, CorpusFlag, DatabaseFlags, OutputFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    output: OutputFlags,
    /// List in changes.jsonl all that changed since this published run, instead of since the previous one
    #[arg(long, value_name = "RUN_ID")]
    since: Option<Uuid>,
    #[command(flatten)]
    archi: ArchiFlag,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let output = args.archi.add_to(args.output.output(), &args.corpus.name).await?;
    let output = output.ok_or_else(|| Error::Usage("export needs a folder; give --out DIR".into()))?;
    let store = args.database.open_existing().await?;
    let run = published_run(&store, &args.corpus.name).await?;
    let exported = export(&store, &run, &output, args.since, caller).await?;
    let (documents, written, removed) = (exported.documents, exported.written, exported.removed);
    if args.json {
        let unconverted = exported.unconverted.len();
        console::say(serde_json::json!({
            "run_id": run.id, "documents": documents, "written": written, "removed": removed, "unconverted": unconverted,
        }))
    } else {
        let (documents, written, out) = (count(documents, "document"), count(written, "file"), output.folder.display());
        console::say(format_args!("{documents} in {out}: {written} written, {removed} removed"))
    }
}
