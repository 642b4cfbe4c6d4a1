//! How hard a run may press.

use std::time::Duration;

use pgtrawl_model::Limits;
use pgtrawl_settings::{SettingsFile, units};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitFlags {
    /// Requests in flight to one host name, over all workers, runs and corpora
    #[arg(long, value_name = "N", default_value_t = Limits::default().per_host, value_parser = units::positive)]
    per_host: u32,
    /// Requests a second to one host, over the whole fleet; 0 is no limit [default: 20, and none for loopback]
    #[arg(long, value_name = "N", value_parser = units::rate)]
    rate: Option<f64>,
    #[command(flatten)]
    stop: StopFlags,
    /// For one whole answer
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = units::positive_duration)]
    timeout: Duration,
    /// For one whole answer, after decompression
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = units::size)]
    max_bytes: u64,
    /// Give up a host that asks for a longer wait than this
    #[arg(long, value_name = "TIME", default_value = "15m", value_parser = units::positive_duration)]
    max_wait: Duration,
    /// Download every page, whatever its ETag, date or lastmod says
    #[arg(long)]
    refresh: bool,
    /// Do so for each page that was last downloaded longer ago than this
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = units::duration)]
    max_age: Duration,
}

impl LimitFlags {
    pub(crate) fn limits(&self, file: &SettingsFile) -> Limits {
        let millis = |duration: Duration| duration.as_millis() as u64;
        let mut hosts = file.host_limits.clone();
        // `--rate` spares servers, and would make a folder take hours.
        hosts.entry(Limits::FOLDER_HOST.to_owned()).or_default().rate.get_or_insert(0.0);
        Limits {
            per_host: self.per_host,
            rate: self.rate,
            hosts,
            timeout_ms: millis(self.timeout),
            max_bytes: self.max_bytes,
            max_wait_ms: millis(self.max_wait),
            refresh: self.refresh,
            max_age_ms: millis(self.max_age),
            ..self.stop.over(Limits::default())
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct StopFlags {
    /// Stop, resumably, after this many requests
    #[arg(long, value_name = "N", value_parser = units::positive)]
    budget: Option<u32>,
    /// Stop, resumably, after this long
    #[arg(long, value_name = "TIME", value_parser = units::positive_duration)]
    deadline: Option<Duration>,
}

impl StopFlags {
    /// `limits`, with whichever of these were given.
    pub(crate) fn over(&self, limits: Limits) -> Limits {
        Limits {
            budget: self.budget.map(u64::from).or(limits.budget),
            deadline_ms: self.deadline.map(|deadline| deadline.as_millis() as u64).or(limits.deadline_ms),
            ..limits
        }
    }
}
