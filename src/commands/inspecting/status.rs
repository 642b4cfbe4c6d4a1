//! `pgtrawl status`.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use pgtrawl_model::printable;
use pgtrawl_pipeline::Caller;
use pgtrawl_pipeline::status::Monitor;
use pgtrawl_settings::units;
use pgtrawl_store::{Store, StoreError};

use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags};
use crate::{console, report};

const PERIOD: Duration = Duration::from_secs(1);
/// Looks are this many times further apart than they take, so that watching a large run does not slow it.
const REST_FACTOR: u32 = 10;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show it again every second, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// Print one JSON object; with --watch, one a line
    #[arg(long)]
    json: bool,
    /// Show every kept run, not only each corpus's latest
    #[arg(long)]
    all: bool,
    /// Show only this corpus's runs
    #[arg(long, value_name = "NAME", value_parser = units::label)]
    corpus: Option<String>,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, caller: Caller<'_>) -> Result<(), Error> {
    let showing = async {
        let store = args.database.open_existing().await?;
        if let Some(name) = args.corpus.clone()
            && !store.corpus_activity().await?.iter().any(|known| known.corpus == name)
        {
            CorpusFlag { name }.latest_run(&store).await?;
        }
        if args.watch {
            return watch(&args, &store).await;
        }
        console::say(look(&args, &store, &mut Monitor::default()).await?.join("\n"))
    };
    match caller.unless_stopped(showing).await {
        Err(Error::Interrupted) if args.watch => Ok(()),
        result => result,
    }
}

async fn look(args: &Args, store: &Store, monitor: &mut Monitor) -> Result<Vec<String>, StoreError> {
    let is_chosen = |corpus: &String| args.corpus.as_ref().is_none_or(|chosen| chosen == corpus);
    let mut overview = monitor.look(store, |run, is_latest| (is_latest || args.all) && is_chosen(&run.corpus)).await?;
    overview.corpora.retain(|known| is_chosen(&known.corpus));
    for known in &mut overview.corpora {
        if let Some(schedule) = &mut known.schedule
            && let Some(scheduled) = store.scheduled_sources(&known.corpus).await?
        {
            schedule.sources = scheduled.seeds.into_iter().map(|seed| seed.name).collect();
        }
    }
    Ok(if args.json { vec![serde_json::json!(overview).to_string()] } else { report::status::lines(&overview) })
}

/// Rides out an outage of the database, and ends when its reader has gone.
async fn watch(args: &Args, store: &Store) -> Result<(), Error> {
    let mut monitor = Monitor::default();
    let redraws = io::stdout().is_terminal() && !args.json;
    loop {
        let began = Instant::now();
        let lines = match look(args, store, &mut monitor).await {
            Ok(lines) => lines,
            Err(error) if !error.is_transient() => return Err(error.into()),
            Err(error) if args.json => vec![serde_json::json!({"error": error.cause()}).to_string()],
            Err(error) => vec![printable(&format!("{}; trying again", error.cause()))],
        };
        let frame = if redraws {
            // Writing over the last frame, rather than clearing it first, does not flicker.
            format!("\x1b[H{}\x1b[K\n\x1b[J", lines.join("\x1b[K\n"))
        } else {
            lines.join("\n") + if args.json { "\n" } else { "\n\n" }
        };
        if !console::write(&frame)? {
            return Ok(());
        }
        tokio::time::sleep(PERIOD.max(began.elapsed().min(PERIOD) * REST_FACTOR)).await;
    }
}
