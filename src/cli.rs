//! The commands.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use pgtrawl_pipeline::Caller;
use pgtrawl_settings::SettingsFile;

use crate::commands::corpus::{diff, drop, erase, export, feed, ls, mcp, pin, search, show, unpin};
use crate::commands::fetching::{
    enqueue, experiment, finalize, github, ingest, probe, refresh, retry, sequential, worker,
};
use crate::commands::inspecting::{broken_links, report, serve, sql, status, why};
use crate::commands::steering::{cancel, cap, pause, resume, schedule, trigger, unpause, unschedule};
use crate::commands::{completions, man};
use crate::exit::Error;
use crate::logging::LogFlags;

/// Turns a list of sources into a verified document corpus, fast and politely
#[derive(Debug, Parser)]
#[command(name = "pgtrawl", version, max_term_width = 110)]
#[command(after_help = "A flag can also be set as a variable (PGTRAWL_PER_HOST=2) or in pgtrawl.toml (per-host = 2).")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// The settings file [default: pgtrawl.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Everywhere")]
    settings: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) logging: LogFlags,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Fetch, verify and publish in one process; other workers on the same database join in
    Ingest(ingest::Args),
    /// Open a run and write its seed rows, for workers to take
    Enqueue(enqueue::Args),
    /// Claim and fetch the jobs of every open run, and keep the schedules
    Worker(worker::Args),
    /// Verify the corpus's latest run against a sequential replay, then publish it
    Finalize(finalize::Args),
    /// Store a corpus's sources and times, so that workers open, verify and publish its runs
    Schedule(schedule::Args),
    /// Ask for a run of a scheduled corpus now
    Trigger(trigger::Args),
    /// Stop a corpus's schedule, or remove sources from it
    Unschedule(unschedule::Args),
    /// Fetch one request at a time, without a database: the reference for `ingest`
    Sequential(sequential::Args),
    /// Ask for each source's first page, to find what would fail tonight
    Probe(probe::Args),
    /// Write the published corpus to a folder
    Export(export::Args),
    /// Print what a consumer has not yet acknowledged, as JSON lines of documents or chunks
    Feed(feed::Args),
    /// Find the chunks that best match some words, in a corpus that was ingested with --search
    Search(search::Args),
    /// List the published documents
    Ls(ls::Args),
    /// Show what each source gave, and which `exclude` would spare an index its copies
    Report(report::Args),
    /// Let an agent search and read the corpus, as an MCP server on standard input and output
    Mcp(mcp::Args),
    /// Print one document's text
    Show(show::Args),
    /// List what changed between two published runs
    Diff(diff::Args),
    /// Keep the published run from being pruned, under a name
    Pin(pin::Args),
    /// Let a pinned run be pruned again
    Unpin(unpin::Args),
    /// Delete a corpus
    Drop(drop::Args),
    /// Remove documents from every run and corpus for good, and keep them out
    Erase(erase::Args),
    /// Show runs, hosts and workers, and what each run is waiting for
    Status(status::Args),
    /// Tell how the latest run came to a URL and what became of it, or what kept it out
    Why(why::Args),
    /// List the published run's dead links, with the pages that have them
    BrokenLinks(broken_links::Args),
    /// Stop the corpus's open run, so that it can be resumed
    Pause(pause::Args),
    /// Open the corpus's stopped run again, for workers to take
    Resume(resume::Args),
    /// Abandon the corpus's unfinished run; what is published stays
    Cancel(cancel::Args),
    /// Request only the pages that failed in the latest run, then verify and publish
    Retry(retry::Args),
    /// Request only these pages, believe their answers, then verify and publish
    Refresh(refresh::Args),
    /// Change one host's cap in the unfinished runs
    Cap(cap::Args),
    /// Lift a host's pause, whether it came from Retry-After or a Crawl-delay
    Unpause(unpause::Args),
    /// Run a read-only query over the views
    Sql(sql::Args),
    /// Serve the dashboard and metrics; with --documents or --api the corpus too, and with --api Firecrawl's routes
    Serve(serve::Args),
    /// Find the week's new and trending GitHub repositories
    Github(github::Args),
    /// Measure what the fleet gains over one request at a time, on the GitHub crawl or on your sources
    Experiment(experiment::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print a man page
    Man(man::Args),
}

impl Command {
    pub(crate) async fn run(self, file: &SettingsFile, caller: Caller<'_>) -> Result<(), Error> {
        match self {
            // These hand back their jobs when interrupted. The others can be dropped at any point.
            Self::Ingest(args) => ingest::run(args, file, caller).await,
            Self::Retry(args) => retry::run(args, caller).await,
            Self::Refresh(args) => refresh::run(args, caller).await,
            Self::Worker(args) => worker::run(args, caller).await,
            Self::Github(args) => github::run(args, file, caller).await,
            Self::Experiment(args) => experiment::run(args, file, caller).await,
            Self::Enqueue(args) => caller.unless_stopped(enqueue::run(args, file)).await,
            Self::Finalize(args) => caller.unless_stopped(finalize::run(args, caller)).await,
            Self::Schedule(args) => caller.unless_stopped(schedule::run(args, file)).await,
            Self::Trigger(args) => caller.unless_stopped(trigger::run(args)).await,
            Self::Unschedule(args) => caller.unless_stopped(unschedule::run(args)).await,
            Self::Sequential(args) => caller.unless_stopped(sequential::run(args, file, caller)).await,
            Self::Export(args) => caller.unless_stopped(export::run(args, caller)).await,
            Self::Feed(args) => caller.unless_stopped(feed::run(args)).await,
            Self::Search(args) => caller.unless_stopped(search::run(args)).await,
            Self::Ls(args) => caller.unless_stopped(ls::run(args)).await,
            Self::Report(args) => caller.unless_stopped(report::run(args)).await,
            Self::Mcp(args) => caller.unless_stopped(mcp::run(args)).await,
            Self::Show(args) => caller.unless_stopped(show::run(args)).await,
            Self::Diff(args) => caller.unless_stopped(diff::run(args)).await,
            Self::Pin(args) => caller.unless_stopped(pin::run(args)).await,
            Self::Unpin(args) => caller.unless_stopped(unpin::run(args)).await,
            Self::Erase(args) => caller.unless_stopped(erase::run(args)).await,
            Self::Drop(args) => caller.unless_stopped(drop::run(args)).await,
            Self::Status(args) => status::run(args, caller).await,
            Self::Serve(args) => serve::run(args, file, caller).await,
            Self::Probe(args) => caller.unless_stopped(probe::run(args, file)).await,
            Self::BrokenLinks(args) => caller.unless_stopped(broken_links::run(args)).await,
            Self::Why(args) => caller.unless_stopped(why::run(args)).await,
            Self::Pause(args) => caller.unless_stopped(pause::run(args)).await,
            Self::Resume(args) => caller.unless_stopped(resume::run(args)).await,
            Self::Cancel(args) => caller.unless_stopped(cancel::run(args)).await,
            Self::Cap(args) => caller.unless_stopped(cap::run(args)).await,
            Self::Unpause(args) => caller.unless_stopped(unpause::run(args)).await,
            Self::Sql(args) => caller.unless_stopped(sql::run(args)).await,
            Self::Completions(args) => completions::run(&args, Cli::command()),
            Self::Man(args) => man::run(&args, Cli::command()),
        }
    }
}
