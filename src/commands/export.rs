//! `pgtrawl export`.

use pgtrawl_finalizer::{Delivery, deliver};
use pgtrawl_store::{Run, RunNo, RunState, Store};
use uuid::Uuid;

use crate::exit::Error;
use crate::flags::{ArchiFlag, CorpusFlag, DatabaseFlags, OutputFlags};
use crate::report;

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

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let out = args.output.out.as_deref().ok_or_else(|| Error::Usage("export needs a folder; give --out DIR".into()))?;
    let store = args.database.open_existing().await?;
    let latest = args.corpus.latest_run(&store).await?;
    let run = store.published_run(&latest.corpus).await?.ok_or_else(|| {
        let Run { corpus, state, .. } = &latest;
        Error::Failed(format!("the corpus '{corpus}' has no published run (its latest is {state}); finish one first"))
    })?;
    let since = match args.since {
        Some(id) => Some(earlier_run(&store, &run, id).await?),
        None => None,
    };
    let archi = args.archi.open(&args.output, &run.corpus).await?;
    let exported =
        deliver(&store, &run, Delivery { out, format: args.output.format, since, archi: archi.as_ref() }).await?;
    report::unconverted(&exported);
    let (documents, written, removed) = (exported.documents, exported.written, exported.removed);
    if args.json {
        let unconverted = exported.unconverted.len();
        report::say(serde_json::json!({
            "run_id": run.id, "documents": documents, "written": written, "removed": removed, "unconverted": unconverted,
        }));
    } else {
        let (documents, written) = (report::count(documents, "document"), report::count(written, "file"));
        report::say(format_args!("{documents} in {}: {written} written, {removed} removed", out.display()));
    }
    Ok(())
}

async fn earlier_run(store: &Store, run: &Run, id: Uuid) -> Result<RunNo, Error> {
    match store.run_by_id(id).await? {
        Some(earlier) if earlier.corpus == run.corpus && earlier.state == RunState::Published => Ok(earlier.no),
        _ => Err(Error::Usage(format!(
            "--since {id} is no published run of the corpus '{}'; if it has been pruned, compare manifest.jsonl with \
             the one that you last read, and raise --keep-runs",
            run.corpus
        ))),
    }
}
