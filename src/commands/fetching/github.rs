//! `pgtrawl github`: the week's new and trending repositories.

use std::env;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use pgtrawl_model::{Rules, RunConfig};
use pgtrawl_pipeline::Caller;
use pgtrawl_pipeline::humanize::count;
use pgtrawl_settings::{SettingsFile, units};
use pgtrawl_trends::{Payload, RefreshPolicy, WeekOptions};
use serde_json::{Value, json};

use crate::console;
use crate::exit::Error;
use crate::flags::{DatabaseFlags, LONGEST_QUOTA_WAIT, LimitFlags, RATE_HELP, TrendFlags, WorkerFlags};

const MAX_LISTED_FAILURES: usize = 20;

#[derive(Debug, clap::Args)]
#[command(mut_arg("max_wait", |arg| arg.default_value(LONGEST_QUOTA_WAIT)), mut_arg("rate", |arg| arg.help(RATE_HELP)))]
pub(crate) struct Args {
    /// The payload [default: data/raw/WEEK.json]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Whether a payload of the same day takes the place of a crawl
    #[arg(long, value_name = "POLICY", default_value = "reuse-same-day")]
    source_refresh_policy: Policy,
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

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Policy {
    /// Reuse a complete payload of the same day and settings
    ReuseSameDay,
    /// The same
    RefreshMissingStale,
    /// Reuse no payload, and send no ETag
    ForceRefresh,
}

pub(crate) async fn run(args: Args, file: &SettingsFile, caller: Caller<'_>) -> Result<(), Error> {
    let crawl = args.trend.crawl()?;
    let limits = args.limits.limits(file);
    let options = WeekOptions {
        output: args.output,
        policy: match args.source_refresh_policy {
            _ if args.force_refresh || limits.refresh => RefreshPolicy::ForceRefresh,
            Policy::ReuseSameDay => RefreshPolicy::ReuseSameDay,
            Policy::RefreshMissingStale => RefreshPolicy::RefreshMissingStale,
            Policy::ForceRefresh => RefreshPolicy::ForceRefresh,
        },
        reuse_artifact: args.reuse_artifact,
        run_started_at: args.run_started_at,
        code_sha: args.current_code_sha.or_else(|| env::var("CRAWLER_CODE_SHA").ok()).unwrap_or_default(),
        ci_run_id: env::var("GITHUB_RUN_ID").ok().filter(|id| !id.is_empty()).unwrap_or_else(|| "local".to_owned()),
        restart: args.restart,
        shards: args.trend.shards,
    };
    if let Some(payload) = crawl.reuse(&options)? {
        return sum_up(&payload, args.json);
    }
    let crawler = args.worker.crawler()?;
    crawl.check(&crawler)?;
    let rules = Rules { user_agent: args.user_agent, hosts: file.host_rules.clone(), ..Rules::default() };
    let store = caller.unless_stopped(args.database.open()).await?;
    sum_up(&crawl.run(&store, RunConfig { rules, limits }, &options, &crawler, caller).await?, args.json)
}

fn sum_up(Payload { path: output, json: payload, run_id: run }: &Payload, as_json: bool) -> Result<(), Error> {
    let length = |key: &str| payload[key].as_array().map_or(0, Vec::len);
    let new = length("new_repos");
    let trending = length("trending_repos");
    let output = output.display().to_string();
    let week = payload["week"].as_str().unwrap_or_default();
    let metadata = &payload["metadata"];
    let requests = run.and(metadata["api_calls_used"].as_u64()).unwrap_or(0);
    let failures: Vec<&str> =
        metadata["partial_failures"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    failures.iter().take(MAX_LISTED_FAILURES).for_each(|failure| console::tell(format_args!("warning: {failure}")));
    if as_json {
        console::say(json!({
            "run_id": run, "week": week, "repos_new": new, "repos_trending": trending,
            "requests": requests, "failed": failures.len(), "reused": run.is_none(), "verified": run.is_some(),
            "output": output,
        }))?;
    } else {
        let requests = count(requests, "request");
        let standing = if run.is_some() { "verified" } else { "reused" };
        console::say(format_args!("{week}: {new} new and {trending} trending in {output}, {requests}, {standing}"))?;
    }
    if failures.is_empty() {
        return Ok(());
    }
    let failed = count(failures.len() as u64, "lookup");
    Err(Error::Failed(format!("{failed} failed, so {output} is incomplete; see its partial_failures, then run again")))
}

/// A time without an offset is UTC.
fn instant(text: &str) -> Result<Timestamp, String> {
    let as_utc = |_| text.parse::<DateTime>().and_then(|time| TimeZone::UTC.to_timestamp(time));
    text.parse().or_else(as_utc).map_err(|_| "write a time such as 2026-06-13T08:00:00Z".to_owned())
}
