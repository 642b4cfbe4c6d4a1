//! `pgtrawl github`: the week's new and trending repositories.

use std::env;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use pgtrawl_enqueuer::{EnqueueError, EnqueueOptions, enqueue};
use pgtrawl_finalizer::{Checks, Verdict, finalize};
use pgtrawl_model::{Rules, RunConfig};
use pgtrawl_sources::github::{Bucket, is_trend_crawl, seed_of};
use pgtrawl_store::{Opening, Run, RunState, Store};
use serde_json::{Value, json};

use crate::conclusion::differs;
use crate::crew::WorkerPool;
use crate::exit::Error;
use crate::flags::{DatabaseFlags, LONGEST_QUOTA_WAIT, LimitFlags, RATE_HELP, TrendFlags, WorkerFlags};
use crate::interrupt::Interrupt;
use crate::report;
use crate::settings::{SettingsFile, units};
use crate::trend::{Crawl, Provenance, RefreshPolicy, require_token, reusable};
use crate::whole_file::{self, pretty_json};

/// The files are the history, and only the latest run's ETags are used.
const KEPT_RUNS: u32 = 2;
const MAX_LISTED_FAILURES: usize = 20;

#[derive(Debug, clap::Args)]
#[command(mut_arg("max_wait", |arg| arg.default_value(LONGEST_QUOTA_WAIT)), mut_arg("rate", |arg| arg.help(RATE_HELP)))]
pub(crate) struct Args {
    /// The payload [default: data/raw/WEEK.json]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Whether a payload of the same day takes the place of a crawl
    #[arg(long, value_name = "POLICY", default_value = "reuse-same-day")]
    source_refresh_policy: RefreshPolicy,
    /// Short for --source-refresh-policy force-refresh
    #[arg(long)]
    force_refresh: bool,
    /// The payload to reuse [default: the output]
    #[arg(long, value_name = "FILE")]
    reuse_artifact: Option<PathBuf>,
    /// A payload is reused only if it was crawled on the day of this time [default: now]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    run_started_at: Option<Timestamp>,
    /// Recorded in the payload, and one that records another is not reused; also read from CRAWLER_CODE_SHA
    #[arg(long, value_name = "SHA")]
    current_code_sha: Option<String>,
    /// Drop an unfinished crawl of this topic, if there is one, and start anew
    #[arg(long)]
    restart: bool,
    /// How GitHub sees this client
    #[arg(long, value_name = "TEXT", default_value_t = Rules::default().user_agent, value_parser = units::label)]
    user_agent: String,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    trend: TrendFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    worker: WorkerFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile, interrupt: &Interrupt) -> Result<(), Error> {
    let (crawl, mut limits) = (Crawl::new(&args.trend)?, args.limits.limits(file));
    let (output, snapshot_path) =
        (args.output.clone().unwrap_or_else(|| crawl.default_output()), crawl.snapshot_path());
    let policy =
        if args.force_refresh || limits.refresh { RefreshPolicy::ForceRefresh } else { args.source_refresh_policy };
    let code_sha = args.current_code_sha.clone().or_else(|| env::var("CRAWLER_CODE_SHA").ok()).unwrap_or_default();
    limits.refresh = policy == RefreshPolicy::ForceRefresh;
    let (artifact, now) =
        (args.reuse_artifact.as_ref().unwrap_or(&output), args.run_started_at.unwrap_or(crawl.started));
    whole_file::check(&output)?;
    if !limits.refresh
        && let Some(payload) = reusable(&crawl, artifact, now, &code_sha)
    {
        whole_file::write(&output, &pretty_json(&payload))?;
        return sum_up(&payload, &output, None, args.json);
    }

    let fetcher = args.worker.fetcher()?;
    require_token(&fetcher)?;
    whole_file::check(&snapshot_path)?;
    let rules = Rules { user_agent: args.user_agent.clone(), hosts: file.host_rules.clone(), ..Rules::default() };
    let store = interrupt.or(args.database.open()).await?;
    let run = interrupt.or(open(&store, &crawl, &crawl.config(rules, limits), args.restart)).await?;
    let crew = WorkerPool::new(Bucket::all_of(&crawl.search), args.trend.shards, &args.worker, None);
    crew.work_on(&store, &run, &fetcher, &args.worker, interrupt).await?;

    let concluding = async {
        verify(&store, &store.run(run.no).await?).await?;
        let earlier = crawl.earlier_week(whole_file::folder_of(&output));
        let trends = crawl.trends(&store, run.no, earlier.as_ref()).await?;
        let provenance = Provenance {
            calls: &store.calls(run.no).await?,
            earlier: earlier.as_ref(),
            run_id: &env::var("GITHUB_RUN_ID").ok().filter(|id| !id.is_empty()).unwrap_or_else(|| "local".to_owned()),
            snapshot_path: &snapshot_path,
            policy,
            code_sha: &code_sha,
            experiment: None,
        };
        let payload = crawl.payload(&trends, &provenance);
        // The payload goes last, since it is what a later command takes for a finished crawl.
        whole_file::write(&snapshot_path, &pretty_json(&crawl.snapshot(&trends)))?;
        whole_file::write(&output, &pretty_json(&payload))?;
        store.prune(&run.corpus, KEPT_RUNS).await?;
        sum_up(&payload, &output, Some(&run), args.json)
    };
    interrupt.or(concluding).await
}

async fn open(store: &Store, crawl: &Crawl, config: &RunConfig, restart: bool) -> Result<Run, Error> {
    let corpus = crawl.corpus();
    if let Some(latest) = store.latest_run(&corpus).await?
        && !store.seeds(latest.no).await?.iter().all(is_trend_crawl)
    {
        return Err(Error::Usage(format!(
            "the corpus '{corpus}' holds other sources, which this crawl would replace; choose another --topic"
        )));
    }
    // Each week has other repositories, so removing most of them is no accident.
    let enqueue_options = EnqueueOptions { corpus: &corpus, restart, allow_removals: true, writes_files: false };
    match enqueue(store, &[seed_of(crawl.search.clone())], config, enqueue_options).await {
        Ok((Opening::Started, run)) => Ok(run),
        Ok((_, run)) => {
            report::tell(format_args!("carrying on with the run {}", run.id));
            Ok(run)
        }
        Err(EnqueueError::Differs { .. }) => Err(Error::Usage(format!(
            "the corpus '{corpus}' has an unfinished crawl with another window, API or queries; repeat that crawl's \
             command to finish it, or pass --restart to drop it"
        ))),
        Err(error) => Err(error.into()),
    }
}

/// Succeeds if the run is complete and its documents are the sequential loop's.
async fn verify(store: &Store, run: &Run) -> Result<(), Error> {
    let reason = run.reason.as_deref().unwrap_or("no reason was given");
    let dropped = || Error::Failed(format!("the crawl was dropped, and nothing is written: {reason}; run it again"));
    match run.state {
        RunState::Stopped => Err(Error::Stopped(format!(
            "the crawl stopped, and nothing is written: {reason}. Run the same command again: it waits out any pause, \
             and carries on where this one stopped"
        ))),
        RunState::Cancelled => Err(dropped()),
        _ => match finalize(store, run, &store.totals(run.no).await?, Checks { against: None, allow_removals: true })
            .await?
        {
            Verdict::Differs(differences) => Err(differs(&differences)),
            Verdict::Cancelled => Err(dropped()),
            // A failed search is verified all the same, and the payload lists it.
            Verdict::Published(_) | Verdict::Held(_) | Verdict::EverySeedFailed => Ok(()),
        },
    }
}

/// Without a `run`, the payload was reused.
fn sum_up(payload: &Value, output: &Path, run: Option<&Run>, as_json: bool) -> Result<(), Error> {
    let length = |key: &str| payload[key].as_array().map_or(0, Vec::len);
    let (new, trending, output) = (length("new_repos"), length("trending_repos"), output.display().to_string());
    let (week, metadata) = (payload["week"].as_str().unwrap_or_default(), &payload["metadata"]);
    let requests = run.and(metadata["api_calls_used"].as_u64()).unwrap_or(0);
    let failures: Vec<&str> =
        metadata["partial_failures"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    failures.iter().take(MAX_LISTED_FAILURES).for_each(|failure| report::tell(format_args!("warning: {failure}")));
    if as_json {
        report::say(json!({
            "run_id": run.map(|run| run.id), "week": week, "repos_new": new, "repos_trending": trending,
            "requests": requests, "failed": failures.len(), "reused": run.is_none(), "verified": run.is_some(),
            "output": output,
        }));
    } else {
        let (requests, standing) =
            (report::count(requests, "request"), if run.is_some() { "verified" } else { "reused" });
        report::say(format_args!("{week}: {new} new and {trending} trending in {output}, {requests}, {standing}"));
    }
    if failures.is_empty() {
        return Ok(());
    }
    let failed = report::count(failures.len() as u64, "lookup");
    Err(Error::Failed(format!("{failed} failed, so {output} is incomplete; see its partial_failures, then run again")))
}

/// A time without an offset is UTC.
fn instant(text: &str) -> Result<Timestamp, String> {
    let as_utc = |_| text.parse::<DateTime>().and_then(|time| TimeZone::UTC.to_timestamp(time));
    text.parse().or_else(as_utc).map_err(|_| "write a time such as 2026-06-13T08:00:00Z".to_owned())
}
