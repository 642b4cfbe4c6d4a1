//! `pgtrawl enqueue`.

use pgtrawl_enqueuer::enqueue;
use pgtrawl_pipeline::humanize::count;
use pgtrawl_settings::SettingsFile;
use pgtrawl_store::Opening;

use crate::console;
use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags, LimitFlags, RestartFlags, SourceFlags, TextFlags};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    restart: RestartFlags,
    /// Open the run even if its sources have no host in common with the corpus's
    #[arg(long)]
    allow_removals: bool,
    #[command(flatten)]
    text: TextFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile) -> Result<(), Error> {
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let seeds = args.sources.seeds(file).await?;
    let config = args.sources.config(file, &seeds, args.limits.limits(file));
    let text = args.text.request()?;
    let store = args.database.open().await?;
    let enqueue_options = args.restart.enqueue_options(&args.corpus, args.allow_removals, false);
    let (opening, run) = enqueue(&store, &seeds, &config, enqueue_options).await?;
    text.apply(&store, &run.corpus).await?;
    let is_new = opening == Opening::Started;
    if args.json {
        let per_host = config.limits.per_host;
        console::say(
            serde_json::json!({"run_id": run.id, "corpus": run.corpus, "seeds": seeds.len(), "per_host": per_host, "new": is_new}),
        )?;
    } else {
        let verb = if is_new { "opened" } else { "joined" };
        let seeds = count(seeds.len() as u64, "seed");
        console::say(format_args!("{verb} the run {} of the corpus '{}' with {seeds}", run.id, run.corpus))?;
    }
    Ok(())
}
