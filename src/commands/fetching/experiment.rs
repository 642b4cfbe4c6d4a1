//! `pgtrawl experiment`: what the fleet gains over one request at a time.

use std::path::PathBuf;
use std::time::Duration;

use pgtrawl_pipeline::Caller;
use pgtrawl_settings::{SettingsFile, units};
use pgtrawl_trends::experiment::{Experiment, ExperimentOptions, Verdict, Workload};
use serde_json::json;

use crate::console;
use crate::exit::Error;
use crate::flags::{DatabaseFlags, LONGEST_QUOTA_WAIT, LimitFlags, RATE_HELP, SourceFlags, TrendFlags, WorkerFlags};

#[derive(Debug, clap::Args)]
#[command(mut_arg("max_wait", |arg| arg.default_value(LONGEST_QUOTA_WAIT)), mut_arg("rate", |arg| arg.help(RATE_HELP)))]
#[command(mut_arg("sources", |arg| arg.required(false).help("Sources as for `ingest`; without any, the GitHub crawl is measured")))]
pub(crate) struct Args {
    /// How long each shard may work, from its own start
    #[arg(long, value_name = "TIME", default_value = "120s", value_parser = units::positive_duration)]
    wall_clock_budget: Duration,
    /// The sharded run may make the baseline's calls times this
    #[arg(long, value_name = "N", default_value_t = 1.1, value_parser = multiplier)]
    api_budget_multiplier: f64,
    /// Repeat both runs this many times, and judge the median
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = units::positive)]
    runs: u32,
    /// Where each experiment gets a folder
    #[arg(long, value_name = "DIR", default_value = "data/experiments/shard-435")]
    output_dir: PathBuf,
    /// The name of that folder [default: shard-435-run-NNN, with the next number]
    #[arg(long, value_name = "ID", value_parser = folder_name)]
    experiment_id: Option<String>,
    #[command(flatten)]
    trend: TrendFlags,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    worker: WorkerFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile, caller: Caller<'_>) -> Result<(), Error> {
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let workload = caller.unless_stopped(workload(&args, file)).await?;
    let seeds = if let Workload::Sources(seeds) = &workload { &seeds[..] } else { &[] };
    let config = args.sources.config(file, seeds, args.limits.limits(file));
    let options = ExperimentOptions {
        output_dir: args.output_dir,
        id: args.experiment_id,
        rounds: args.runs,
        shards: args.trend.shards,
        time_limit: args.wall_clock_budget,
        budget_multiplier: args.api_budget_multiplier,
    };
    let experiment = Experiment::new(workload, config, options, args.worker.crawler()?, caller)?;
    let store = caller.unless_stopped(args.database.open()).await?;
    let ((comparison, verdict), report) = (experiment.run(&store, caller).await?, experiment.report_path());
    console::say(json!({
        "experiment_id": experiment.id,
        "verdict": verdict,
        "speedup_pct": comparison.speedup_pct,
        "api_growth_pct": comparison.api_growth_pct,
        "output_stable": comparison.output_stable,
        "report_path": report.to_string_lossy(),
    }))?;
    match verdict {
        Verdict::Pass => Ok(()),
        Verdict::Fail(reason) => Err(Error::Failed(format!("{reason}. See {}", report.display()))),
        Verdict::Inconclusive(reason) => Err(Error::Stopped(format!("{reason}. See {}", report.display()))),
    }
}

async fn workload(args: &Args, file: &SettingsFile) -> Result<Workload, Error> {
    if !args.sources.is_empty() {
        Ok(Workload::Sources(args.sources.seeds(file).await?))
    } else if args.trend.since.is_some() && args.trend.as_of.is_some() {
        Ok(Workload::Github(Box::new(args.trend.crawl()?)))
    } else {
        Err(Error::Usage(
            "there is nothing to measure; give --since and --as-of for the GitHub crawl, or some sources".to_owned(),
        ))
    }
}

fn multiplier(text: &str) -> Result<f64, String> {
    let factor = text.trim().parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 1.0);
    factor.ok_or_else(|| "write a number from 1, such as 1.1".to_owned())
}

fn folder_name(text: &str) -> Result<String, String> {
    let name = units::label(text).ok().filter(|name| !name.contains('/') && name != "." && name != "..");
    name.ok_or_else(|| "write the name of one folder; --output-dir says where it goes".to_owned())
}
