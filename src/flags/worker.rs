//! What belongs to one process rather than to a run.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgtrawl_fetch::{BrowserSettings, FetchSettings, Fetcher, Selectors, SsoSettings};
use pgtrawl_model::Seed;
use pgtrawl_pipeline::Crawler;
use pgtrawl_settings::units;
use pgtrawl_sources::{Profile, profile_of};
use pgtrawl_worker::WorkerOptions;

use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Worker")]
pub(crate) struct FetchFlags {
    /// The browser for logins and rendering [default: Chromium or Chrome on PATH]
    #[arg(long, value_name = "PATH")]
    browser: Option<PathBuf>,
    /// Run the browser without its sandbox, where a container cannot provide one
    #[arg(long)]
    browser_no_sandbox: bool,
    /// Sign in to sso- sources with the cookies in this Netscape file
    #[arg(long, value_name = "FILE")]
    cookies: Option<PathBuf>,
    /// The login form's field for the user name, if it is not recognised
    #[arg(long, value_name = "CSS")]
    sso_username_selector: Option<String>,
    /// The login form's field for the password
    #[arg(long, value_name = "CSS")]
    sso_password_selector: Option<String>,
    /// The login form's button
    #[arg(long, value_name = "CSS")]
    sso_submit_selector: Option<String>,
}

impl FetchFlags {
    pub(crate) fn fetcher(&self, concurrency: usize) -> Result<Fetcher, Error> {
        let browser = BrowserSettings { program: self.browser.clone(), no_sandbox: self.browser_no_sandbox };
        let selectors = Selectors {
            username: self.sso_username_selector.clone(),
            password: self.sso_password_selector.clone(),
            submit: self.sso_submit_selector.clone(),
        };
        let sso = SsoSettings { cookies: self.cookies.clone(), selectors };
        Ok(Fetcher::new(&FetchSettings { concurrency, browser, sso })?)
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Worker")]
pub(crate) struct WorkerFlags {
    /// Requests in flight in this process
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = units::positive)]
    concurrency: u32,
    /// How long a silent worker keeps its jobs and slots
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = units::lease)]
    lease: Duration,
    #[command(flatten)]
    fetch: FetchFlags,
}

impl WorkerFlags {
    pub(crate) fn fetcher(&self) -> Result<Arc<Fetcher>, Error> {
        let fetcher = self.fetch.fetcher(self.concurrency as usize)?;
        fetcher.load_authorities();
        Ok(Arc::new(fetcher))
    }

    pub(crate) fn crawler(&self) -> Result<Crawler, Error> {
        Ok(Crawler { began: Instant::now(), fetcher: self.fetcher()?, worker: self.options(true) })
    }

    /// Folders and plain HTTP need no authorities. If a redirect does, they are loaded for its robots.txt.
    pub(crate) fn crawler_for(&self, seeds: &[Seed], began: Instant) -> Result<Crawler, Error> {
        let is_plain = |profile: Profile| profile.host.is_none() || profile.plain_http_host().is_some();
        let fetcher = match seeds.iter().map(profile_of).all(is_plain) {
            true => Arc::new(self.fetch.fetcher(self.concurrency as usize)?),
            false => self.fetcher()?,
        };
        Ok(Crawler { began, fetcher, worker: self.options(true) })
    }

    pub(crate) fn options(&self, until_idle: bool) -> WorkerOptions {
        let concurrency = self.concurrency as usize;
        WorkerOptions {
            concurrency,
            lease: self.lease,
            until_idle,
            only_run: None,
            shards: None,
            name: None,
            tasks: pgtrawl_pipeline::task_handlers(),
            wakeups: Arc::default(),
        }
    }
}
