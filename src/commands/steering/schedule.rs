//! `pgtrawl schedule`.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use pgtrawl_model::{Cadence, Handover, Seed};
use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::schedule::{ScheduleOptions, add_sources, next_tick, schedule, sources_of, trigger};
use pgtrawl_pipeline::{DEFAULT_KEEP_RUNS, PipelineError, PublishOptions};
use pgtrawl_settings::{SettingsFile, units};

use crate::exit::Error;
use crate::flags::{CorpusFlag, DatabaseFlags, LimitFlags, PublishFlags, SourceFlags, SummaryFlags, WebhookFlag};
use crate::{console, input_files, report};

/// What a schedule stores for all its sources, and `--add` cannot change. Only typed flags conflict with it, since
/// variables and the settings file give defaults.
const WHOLE_SCHEDULE: [&str; 30] = [
    "every",
    "cron",
    "time_zone",
    "restart",
    "user_agent",
    "allow_private",
    "grace",
    "strict",
    "fail_on",
    "webhook",
    "allow_removals",
    "keep_runs",
    "text",
    "chunks",
    "search",
    "no_text",
    "no_chunks",
    "no_search",
    "chunk_tokens",
    "tokenizer",
    "no_tokenizer",
    "per_host",
    "rate",
    "budget",
    "deadline",
    "timeout",
    "max_bytes",
    "max_wait",
    "refresh",
    "max_age",
];

#[derive(Debug, clap::Args)]
#[command(after_help = "--strict and --fail-on set no exit code here. They make such a run a problem in `pgtrawl \
                        status`, the metrics and the webhook.")]
pub(crate) struct Args {
    /// Run now, and then at this interval
    #[arg(long, value_name = "TIME", value_parser = interval)]
    every: Option<Duration>,
    /// Run at the times of a crontab line, such as '30 2 * * *' or @daily
    #[arg(long, value_name = "EXPR")]
    cron: Option<String>,
    /// The zone of --cron, such as Europe/Zurich [default: this machine's]
    #[arg(long, value_name = "ZONE", aliases = ["timezone", "tz"])]
    time_zone: Option<String>,
    /// Add these sources to the stored schedule. To change its times or limits, store it again without --add
    #[arg(long, conflicts_with_all = WHOLE_SCHEDULE)]
    add: bool,
    /// Also run it now
    #[arg(long)]
    now: bool,
    /// At each scheduled time, drop a stopped run instead of resuming it
    #[arg(long)]
    restart: bool,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    summary: SummaryFlags,
    #[command(flatten)]
    webhook: WebhookFlag,
    #[command(flatten)]
    corpus: CorpusFlag,
    #[command(flatten)]
    publish: PublishFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    database: DatabaseFlags,
}

pub(crate) async fn run(args: Args, file: &SettingsFile) -> Result<(), Error> {
    if args.add {
        return add(args, file).await;
    }
    let cadence = args.cadence()?;
    let webhook = args.webhook.webhook()?;
    if args.sources.dry_run {
        return args.sources.explain(file);
    }
    let seeds = args.sources.seeds(file).await?;
    let config = args.sources.config(file, &seeds, args.limits.limits(file));
    let PublishOptions { allow_removals, keep_runs, webhook, alarm, text, .. } =
        args.publish.options(None, webhook, &args.summary)?;
    let handover = Handover { allow_removals, keep_runs: keep_runs.unwrap_or(DEFAULT_KEEP_RUNS), alarm, webhook };
    let corpus = args.corpus.name.as_str();
    let store = args.database.open().await?;
    let options = ScheduleOptions {
        corpus,
        cadence,
        runs_now: args.now,
        restart: args.restart,
        text,
        handover,
        source_flags: args.sources.chosen(),
    };
    let stored = schedule(&store, (&seeds, &config), &options).await?;
    if allow_removals {
        console::tell(
            "warning: --allow-removals holds for every run of this schedule, so an outage can empty the corpus",
        );
    }
    let seeds = count(seeds.len() as u64, "seed");
    let line = format!("the corpus '{corpus}' is scheduled with {seeds}: {}", stored.description);
    report::schedule::print(&store, corpus, &stored, &line, args.summary.json).await
}

async fn add(args: Args, file: &SettingsFile) -> Result<(), Error> {
    let corpus = args.corpus.name.as_str();
    let store = args.database.open_existing().await?;
    let scheduled = sources_of(&store, corpus).await?;
    input_files::check_settings(&scheduled.config.rules.input_files, file.path())?;
    let flags = args.sources.beside(&scheduled)?;
    if flags.dry_run {
        return flags.explain(file);
    }
    let seeds = flags.seeds(file).await?;
    let is_relabelled = |old: &&Seed| file.sources.get(&old.name).is_some_and(|own| own.labels != old.text.labels);
    if let Some(old) =
        scheduled.seeds.iter().filter(is_relabelled).find(|old| seeds.iter().all(|new| new.name != old.name))
    {
        return Err(Error::Usage(format!(
            "{} has new labels, but would keep its old ones; give it to --add too",
            old.name
        )));
    }
    let config = flags.config(file, &seeds, args.limits.limits(file));
    let added = count(seeds.len() as u64, "source");
    let mut stored = add_sources(&store, corpus, scheduled, seeds, config).await?;
    if args.now {
        stored = trigger(&store, corpus).await?;
    }
    let line = format!("added {added} to the corpus '{corpus}', whose times and limits stay");
    report::schedule::print(&store, corpus, &stored, &line, args.summary.json).await
}

impl Args {
    /// Fails before anything is read or opened.
    fn cadence(&self) -> Result<Cadence, Error> {
        let cadence = match (self.every, &self.cron) {
            (Some(every), None) => Cadence::Every { ms: every.as_millis() as u64 },
            (None, Some(cron)) => {
                let local = || TimeZone::system().iana_name().unwrap_or("UTC").to_owned();
                let time_zone = self.time_zone.as_deref().map_or_else(local, |zone| zone.trim().to_owned());
                Cadence::Cron { expression: cron.split_whitespace().collect::<Vec<_>>().join(" "), time_zone }
            }
            _ => {
                return Err(Error::Usage(
                    "give either --every or --cron, such as --every 6h; a variable or pgtrawl.toml can set them too"
                        .into(),
                ));
            }
        };
        let now = Timestamp::now();
        next_tick(&cadence, now, now).map_err(PipelineError::from)?;
        Ok(cadence)
    }
}

fn interval(text: &str) -> Result<Duration, String> {
    let interval = units::duration(text)?;
    if interval.as_secs() == 0 { Err("it must be 1s or more".to_owned()) } else { Ok(interval) }
}
