//! `pgtrawl experiment`: what the fleet gains over one request at a time.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pgtrawl_model::RunConfig;
use serde_json::json;

use crate::crew::WorkerPool;
use crate::exit::Error;
use crate::experiment::{Bench, Report, Round, Subject, Verdict};
use crate::flags::{DatabaseFlags, LONGEST_QUOTA_WAIT, LimitFlags, RATE_HELP, SourceFlags, TrendFlags, WorkerFlags};
use crate::interrupt::Interrupt;
use crate::settings::{SettingsFile, units};
use crate::trend::{Crawl, require_token};
use crate::{report, whole_file};

const ID_PREFIX: &str = "shard-435-run-";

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

pub(crate) async fn run(args: Args, file: &SettingsFile, interrupt: &Interrupt) -> Result<(), Error> {
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let id = args.experiment_id.clone().unwrap_or_else(|| next_id(&args.output_dir));
    let folder = args.output_dir.join(&id);
    let (subject, config) = interrupt.or(subject(&args, file, &folder)).await?;
    let (fetcher, report_path) = (args.worker.fetcher()?, folder.join("report.json"));
    if matches!(subject, Subject::Github(..)) {
        require_token(&fetcher)?;
    }
    let store = interrupt.or(args.database.open()).await?;
    whole_file::check(&report_path)?;
    remove_results(&folder);

    let bench =
        Bench { store: &store, subject: &subject, config: &config, fetcher: &fetcher, worker: &args.worker, interrupt };
    let crew = WorkerPool::new(subject.buckets(), args.trend.shards, &args.worker, Some(args.wall_clock_budget));
    let mut rounds: Vec<Round> = Vec::new();
    while rounds.len() < args.runs as usize && rounds.last().and_then(Round::breakdown).is_none() {
        let number = rounds.len() + 1;
        let folder = if args.runs == 1 { folder.clone() } else { folder.join(format!("run-{number}")) };
        report::tell(format_args!("round {number} of {}: one request at a time", args.runs));
        let mut round = Round { baseline: bench.baseline(&folder).await?, shard: None };
        if round.baseline.is_whole() {
            report::tell(format_args!(
                "round {number} of {}: {}",
                args.runs,
                report::count(crew.size() as u64, "shard")
            ));
            round.shard = Some(bench.sharded(&crew, &round.baseline, args.api_budget_multiplier, &folder).await?);
        }
        rounds.push(round);
    }

    let report = Report::new(id.clone(), &subject, &rounds);
    if args.runs > 1 {
        rounds[report.middle].write_to(&folder)?;
    }
    whole_file::write(&report_path, &whole_file::pretty_json(&report))?;
    let (comparison, verdict) = (report.overall.comparison, report.overall.verdict);
    report::say(json!({
        "experiment_id": id,
        "verdict": verdict,
        "speedup_pct": comparison.speedup_pct,
        "api_growth_pct": comparison.api_growth_pct,
        "output_stable": comparison.output_stable,
        "report_path": report_path.to_string_lossy(),
    }));
    match verdict {
        Verdict::Pass => Ok(()),
        Verdict::Fail(reason) => Err(Error::Failed(format!("{reason}. See {}", report_path.display()))),
        Verdict::Inconclusive(reason) => Err(Error::Stopped(format!("{reason}. See {}", report_path.display()))),
    }
}

async fn subject(args: &Args, file: &SettingsFile, folder: &Path) -> Result<(Subject, RunConfig), Error> {
    let limits = args.limits.limits(file);
    if !args.sources.is_empty() {
        let seeds = args.sources.seeds(file).await?;
        let config = RunConfig { rules: args.sources.rules(file, &seeds), limits };
        return Ok((Subject::Sources(seeds), config));
    }
    if args.trend.since.is_none() || args.trend.as_of.is_none() {
        return Err(Error::Usage(
            "there is nothing to measure; give --since and --as-of for the GitHub crawl, or some sources".to_owned(),
        ));
    }
    let crawl = Crawl::new(&args.trend)?;
    let (config, earlier) = (crawl.config(args.sources.rules(file, &[]), limits), crawl.earlier_week(folder));
    Ok((Subject::Github(Box::new(crawl), earlier), config))
}

fn next_id(output_dir: &Path) -> String {
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix(ID_PREFIX)?.parse::<u32>().ok();
    let highest = fs::read_dir(output_dir).into_iter().flatten().flatten().filter_map(number).max().unwrap_or(0);
    format!("{ID_PREFIX}{:03}", u64::from(highest) + 1)
}

/// An earlier experiment of the same name must not leave files that would pass for this one's.
fn remove_results(folder: &Path) {
    let rounds = (1..).map(|number| folder.join(format!("run-{number}"))).take_while(|round| round.is_dir());
    for folder in rounds.chain([folder.to_owned()]) {
        let _ = fs::remove_file(folder.join("report.json"));
        for file in ["raw.json", "stars.json", "manifest.jsonl"] {
            for side in ["baseline", "shard"] {
                let _ = fs::remove_file(folder.join(format!("{side}-{file}")));
            }
        }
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
