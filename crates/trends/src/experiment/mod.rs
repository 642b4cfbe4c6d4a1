//! Runs one crawl twice, one request at a time and then in shards, and judges the difference.
//!
//! - `subject`: what is crawled, and the files that show the result.
//! - `trial`: one cold run, measured and then deleted.
//! - `events`: what the guardrails did to it.
//! - `judgement`: the comparison, the verdict and the report.

mod events;
mod judgement;
mod subject;
mod trial;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use pgtrawl_model::{RunConfig, Seed};
use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::{Caller, Crawler};
use pgtrawl_store::Store;

use crate::crawl::{Crawl, require_token};
use crate::error::TrendError;
use crate::files;
use crate::pool::WorkerPool;
pub use judgement::{Comparison, Verdict};
use judgement::{Report, Round};
use subject::Subject;
use trial::Bench;

const ID_PREFIX: &str = "shard-435-run-";

pub struct ExperimentOptions {
    /// Where each experiment gets a folder.
    pub output_dir: PathBuf,
    /// That folder's name. The default has the next number.
    pub id: Option<String>,
    pub rounds: u32,
    pub shards: u32,
    /// How long each shard may work, from its own start.
    pub time_limit: Duration,
    /// The sharded run may make the baseline's calls times this.
    pub budget_multiplier: f64,
}

/// What is crawled.
pub enum Workload {
    Github(Box<Crawl>),
    Sources(Vec<Seed>),
}

/// An experiment that is ready to run.
pub struct Experiment {
    pub id: String,
    options: ExperimentOptions,
    subject: Subject,
    config: RunConfig,
    crawler: Crawler,
}

impl Experiment {
    /// Checks what can be checked without a database.
    pub fn new(
        workload: Workload,
        mut config: RunConfig,
        options: ExperimentOptions,
        crawler: Crawler,
        caller: Caller<'_>,
    ) -> Result<Self, TrendError> {
        let id = options.id.clone().unwrap_or_else(|| next_id(&options.output_dir));
        let subject = match workload {
            Workload::Sources(seeds) => Subject::Sources(seeds),
            Workload::Github(crawl) => {
                require_token(&crawler.fetcher)?;
                config = crawl.config(config.rules, config.limits);
                let earlier = crawl.earlier_week(&options.output_dir.join(&id), caller);
                Subject::Github(crawl, earlier)
            }
        };
        Ok(Self { id, options, subject, config, crawler })
    }

    pub fn report_path(&self) -> PathBuf {
        self.options.output_dir.join(&self.id).join("report.json")
    }

    /// Runs the rounds and writes the report.
    pub async fn run(&self, store: &Store, caller: Caller<'_>) -> Result<(Comparison, Verdict), TrendError> {
        let Self { id, options, subject, config, crawler } = self;
        let folder = options.output_dir.join(id);
        let total = options.rounds;
        files::check(&self.report_path())?;
        remove_results(&folder)?;
        let bench = Bench { store, subject, config, crawler, caller };
        let concurrency = crawler.worker.concurrency;
        let pool = WorkerPool::new(subject.buckets(), options.shards, concurrency, Some(options.time_limit));
        let mut rounds: Vec<Round> = Vec::new();
        while rounds.len() < total as usize && rounds.last().and_then(Round::breakdown).is_none() {
            let number = rounds.len() + 1;
            let folder = if total == 1 { folder.clone() } else { folder.join(format!("run-{number}")) };
            caller.notify(format_args!("round {number} of {total}: one request at a time"));
            let mut round = Round { baseline: bench.baseline(&folder).await?, shard: None };
            if round.baseline.is_whole() {
                caller.notify(format_args!("round {number} of {total}: {}", count(pool.size() as u64, "shard")));
                round.shard = Some(bench.sharded(&pool, &round.baseline, options.budget_multiplier, &folder).await?);
            }
            rounds.push(round);
        }
        let report = Report::new(id.clone(), subject, &rounds);
        if total > 1 {
            rounds[report.middle].write_to(&folder)?;
        }
        files::write(&self.report_path(), &files::pretty_json(&report))?;
        Ok((report.overall.comparison, report.overall.verdict))
    }
}

fn next_id(output_dir: &Path) -> String {
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix(ID_PREFIX)?.parse::<u32>().ok();
    let highest = fs::read_dir(output_dir).into_iter().flatten().flatten().filter_map(number).max().unwrap_or(0);
    format!("{ID_PREFIX}{:03}", u64::from(highest) + 1)
}

/// An earlier experiment of the same name must not leave files that would pass for this one's.
fn remove_results(folder: &Path) -> Result<(), TrendError> {
    let rounds = (1..).map(|number| folder.join(format!("run-{number}"))).take_while(|round| round.is_dir());
    let of_side = |side| ["raw.json", "stars.json", "manifest.jsonl"].map(|file| format!("{side}-{file}"));
    let names: Vec<String> =
        ["baseline", "shard"].into_iter().flat_map(of_side).chain(["report.json".into()]).collect();
    for folder in rounds.chain([folder.to_owned()]) {
        for path in names.iter().map(|name| folder.join(name)) {
            match fs::remove_file(&path) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                    return Err(TrendError::Unwritable { path, cause });
                }
                _ => {}
            }
        }
    }
    Ok(())
}
