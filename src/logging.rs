//! Logs go to standard error, and only warnings unless more is asked for.

use std::io::{self, IsTerminal};

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Everywhere")]
pub(crate) struct LogFlags {
    /// How much to log: off, error, warn, info (a line for each request) or debug
    #[arg(long, global = true, value_name = "LEVEL", default_value = "warn")]
    log_level: LevelFilter,
    /// The form of log lines
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: LogFormat,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub(crate) fn init(flags: &LogFlags) {
    // Libraries stay silent at every level, since their logs hold headers and statement parameters.
    let ours = Targets::new().with_target("pgtrawl", flags.log_level);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let registry = tracing_subscriber::registry().with(ours);
    match flags.log_format {
        LogFormat::Text => registry.with(lines.with_ansi(io::stderr().is_terminal())).init(),
        LogFormat::Json => {
            crate::console::speak_json();
            registry.with(lines.json().with_span_list(false)).init();
        }
    }
}
