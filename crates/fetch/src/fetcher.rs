//! Hands each request to the client for its fetch kind.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use pgtrawl_model::{Attempt, FailureKind, FetchError, FetchKind};

use crate::browser::{Browser, BrowserSettings, render};
use crate::fetched::{Fetched, panicked};
use crate::git::Git;
use crate::github::Github;
use crate::http::{Http, open_files};
use crate::memory_budget::MemoryBudget;
use crate::sso::{Sso, SsoSettings};
use crate::{FetchContext, SetupError, api, cookie_hops, disk, web};

/// What belongs to one process rather than to a run.
#[derive(Clone, Debug, Default)]
pub struct FetchSettings {
    /// The most fetches that run at once.
    pub concurrency: usize,
    /// For logins and rendering.
    pub browser: BrowserSettings,
    /// For sites behind single sign-on.
    pub sso: SsoSettings,
}

/// Fetches in every fetch kind that this process is equipped for.
pub struct Fetcher {
    max_concurrency: usize,
    pub(crate) http: Http,
    git: Option<Git>,
    github: Option<Github>,
    browser: Option<Browser>,
    sso: Option<Sso>,
}

impl Fetcher {
    /// Reads proxies, certificates and credentials from the environment.
    pub fn new(settings: &FetchSettings) -> Result<Self, SetupError> {
        let browser = Browser::find(&settings.browser)?;
        let sso = Sso::new(&settings.sso, browser.is_some())?;
        let max_concurrency = open_files::share();
        Ok(Self {
            max_concurrency,
            http: Http::new(MemoryBudget::new(settings.concurrency), max_concurrency)?,
            git: Git::find(),
            github: Github::from_env()?,
            browser,
            sso,
        })
    }

    /// Does now what the first https request would. A paced request that did it would go out late, too close to the next.
    pub fn load_authorities(&self) {
        self.http.load_authorities();
    }

    /// The most fetches at once for which this process may open files.
    pub fn max_concurrency(&self) -> usize {
        self.max_concurrency
    }

    /// The fetch kinds that this process can fetch in.
    pub fn fetch_kinds(&self) -> Vec<FetchKind> {
        let equipped = [
            Some(FetchKind::Anonymous),
            Some(FetchKind::File),
            self.git.as_ref().map(|_| FetchKind::Git),
            self.github.as_ref().map(|_| FetchKind::Github),
            self.browser.as_ref().map(|_| FetchKind::Rendered),
            self.sso.as_ref().map(|_| FetchKind::SignedIn),
        ];
        equipped.into_iter().flatten().collect()
    }

    /// Makes one attempt. Dropping the future drops its sockets and ends its programs.
    ///
    /// A panic fails this attempt alone. The future is boxed so that the clients are compiled only in this crate.
    pub fn fetch<'a>(&'a self, context: FetchContext<'a>) -> BoxFuture<'a, Fetched> {
        let attempt = AssertUnwindSafe(self.dispatch(context)).catch_unwind();
        Box::pin(attempt.map(|fetched| fetched.unwrap_or_else(|_| panicked().into())))
    }

    async fn dispatch(&self, context: FetchContext<'_>) -> Fetched {
        let Self { http, git, github, browser, sso, .. } = self;
        // Boxed, so that the many plain fetches are not as large as the few others.
        match context.request.fetch_kind {
            FetchKind::Anonymous if context.request.api.is_some() || context.request.token.is_some() => {
                Box::pin(api::fetch(http, context)).await
            }
            FetchKind::Anonymous if context.request.cookie_hops.is_empty() => web::fetch(http, context).await,
            FetchKind::Anonymous => Box::pin(cookie_hops::fetch(http, context)).await,
            FetchKind::File => Box::pin(disk::fetch(&http.memory_budget, context)).await,
            FetchKind::Git if let Some(git) = git => Box::pin(git.fetch(http, context)).await,
            FetchKind::Github if let Some(github) = github => Box::pin(github.fetch(http, context)).await,
            FetchKind::Rendered if let Some(browser) = browser => Box::pin(render::fetch(browser, http, context)).await,
            FetchKind::SignedIn if let Some(sso) = sso => Box::pin(sso.fetch(browser.as_ref(), http, context)).await,
            other => {
                Attempt::unsent(FetchError::new(FailureKind::Internal, format!("it needs {}", other.needs()))).into()
            }
        }
    }
}
