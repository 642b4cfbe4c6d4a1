//! `pgtrawl finalize`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pgtrawl_export::read_manifest;
use pgtrawl_finalizer::Checks;
use pgtrawl_model::{Digest, FetchKind};
use pgtrawl_store::{Run, RunNo, RunState, Store, StoreError};

use crate::conclusion::Conclusion;
use crate::exit::Error;
use crate::flags::{ArchiFlag, CorpusFlag, DatabaseFlags, OutputFlags, PublishFlags, SummaryFlags};
use crate::report;

const POLL: Duration = Duration::from_millis(100);
/// Time for a worker with the missing credentials or program to start.
const STRANDED_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Wait until the workers are done
    #[arg(long)]
    wait: bool,
    /// Also compare with this manifest, such as one from `pgtrawl sequential`
    #[arg(long, value_name = "MANIFEST")]
    against: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    archi: ArchiFlag,
    #[command(flatten)]
    summary: SummaryFlags,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    publish: PublishFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args) -> Result<(), Error> {
    let against = args.against.as_deref().map(served_hashes).transpose()?;
    args.output.check()?;
    let archi = args.archi.open(&args.output, &args.corpus.name).await?;
    let store = args.database.open_existing().await?;
    let mut run = args.corpus.latest_run(&store).await?;
    if args.wait {
        let id = run.id;
        run = report::with_progress(wait(&store, run.no), async || store.progress(id).await.ok()).await?;
    } else if is_working(&run) {
        let progress = store.progress(run.id).await?;
        let advice = "start `pgtrawl worker --until-idle`, or pass --wait".to_owned();
        let advice = lacking(&store.stranded_fetch_kinds(run.no).await?).unwrap_or(advice);
        let left = report::count(progress.queued + progress.running, "job");
        return Err(Error::Failed(format!("the run {} is not finished ({left} left); {advice}", run.id)));
    }
    let conclusion = Conclusion {
        checks: Checks { against: against.as_deref(), allow_removals: args.publish.allow_removals },
        output: &args.output,
        archi: archi.as_ref(),
        keep_runs: args.publish.keep_runs,
        summary: &args.summary,
        began: None,
    };
    conclusion.reach(&store, &run).await
}

fn is_working(run: &Run) -> bool {
    run.state == RunState::Open && !run.is_walked
}

/// Rides out an outage of the database, as the workers do.
async fn wait(store: &Store, run: RunNo) -> Result<Run, Error> {
    let mut last_served = Instant::now();
    loop {
        let look = async {
            store.enforce_guardrails(run).await?;
            Ok::<_, StoreError>((store.run(run).await?, store.stranded_fetch_kinds(run).await?))
        };
        match look.await {
            Ok((run, _)) if !is_working(&run) => return Ok(run),
            Ok((_, fetch_kinds)) => match lacking(&fetch_kinds) {
                Some(advice) if last_served.elapsed() > STRANDED_TIMEOUT => {
                    return Err(Error::Failed(format!("the run cannot finish: {advice}, then finalize again")));
                }
                Some(_) => {}
                None => last_served = Instant::now(),
            },
            Err(error) if error.is_transient() => last_served = Instant::now(),
            Err(error) => return Err(error.into()),
        }
        tokio::time::sleep(POLL).await;
    }
}

fn lacking(fetch_kinds: &[FetchKind]) -> Option<String> {
    let needs: Vec<&str> = fetch_kinds.iter().map(|fetch_kind| fetch_kind.needs()).collect();
    (!needs.is_empty()).then(|| format!("no live worker has {}; start one that has", needs.join(", or ")))
}

fn served_hashes(manifest: &Path) -> Result<Vec<(String, Digest)>, Error> {
    let rows = read_manifest(manifest).and_then(|rows| {
        rows.map(|row| row.map(|row| (row.served_sha256(), row.url)).map(|(sha256, url)| (url, sha256))).collect()
    });
    let mut rows: Vec<(String, Digest)> = rows.map_err(|error| Error::Usage(format!("--against: {error}")))?;
    rows.sort_unstable();
    Ok(rows)
}
