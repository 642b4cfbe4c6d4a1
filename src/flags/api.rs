//! What the operator decides for all calls of the HTTP API.

use std::time::Duration;

use pgtrawl_api::{ApiKey, ApiOptions, WEBHOOK_SECRET};
use pgtrawl_fetch::Secret;
use pgtrawl_model::{Limits, Rules};
use pgtrawl_settings::{SettingsFile, units};

use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "API")]
pub(crate) struct ApiFlags {
    /// Also answer Firecrawl's clients, and work as a worker. PGTRAWL_API_KEY then guards all but /healthz
    #[arg(long)]
    api: bool,
    /// Let callers reach private, loopback and link-local addresses. No variable or settings file sets this one
    #[arg(long)]
    allow_private: bool,
    /// Crawls and batches that may be open at once, over all servers
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = units::positive)]
    max_crawls: u32,
    /// How long after its start a crawl or a batch is deleted
    #[arg(long, value_name = "TIME", default_value = "1d", value_parser = units::positive_duration)]
    keep_crawls: Duration,
    /// Requests in flight to one host name, over all workers, runs and calls
    #[arg(long, value_name = "N", default_value_t = Limits::default().per_host, value_parser = units::positive)]
    per_host: u32,
    /// Requests a second to one host, over the whole fleet; 0 is no limit [default: 20, and none for loopback]
    #[arg(long, value_name = "N", value_parser = units::rate)]
    rate: Option<f64>,
    /// For one whole answer, after decompression
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = units::size)]
    max_bytes: u64,
    /// Its first token picks the robots.txt group
    #[arg(long, value_name = "TEXT", default_value_t = Rules::default().user_agent, value_parser = units::label)]
    user_agent: String,
}

impl ApiFlags {
    /// None without `--api`.
    pub(crate) fn options(&self, file: &SettingsFile) -> Result<Option<ApiOptions>, Error> {
        if !self.api {
            return Ok(None);
        }
        let secret = |name| Secret::from_env(name).map_err(|error| Error::Usage(error.to_string()));
        let Some(key) = secret("PGTRAWL_API_KEY")?.filter(|key| !key.expose().trim().is_empty()) else {
            let advice = "set PGTRAWL_API_KEY or PGTRAWL_API_KEY_FILE, for example to `openssl rand -hex 32`";
            return Err(Error::Usage(format!("--api needs a key that callers must give; {advice}")));
        };
        let Self { per_host, rate, max_bytes, .. } = *self;
        Ok(Some(ApiOptions {
            key: ApiKey::new(key.expose()),
            allow_private: self.allow_private,
            signs_webhooks: secret(WEBHOOK_SECRET)?.is_some(),
            user_agent: self.user_agent.clone(),
            limits: Limits { per_host, rate, max_bytes, hosts: file.host_limits.clone(), ..Limits::default() },
            max_crawls: self.max_crawls,
            keep_crawls: self.keep_crawls,
        }))
    }
}
