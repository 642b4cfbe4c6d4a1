//! Fetches a page with the cookies of a login, and logs in first whenever the site asks for that instead.
//!
//! The whole exchange with the authenticator happens within one job. So it is under that job's lane, and none of its
//! addresses, which carry tickets, is ever recorded.

mod account;
mod job;
mod login;
mod scrub;

use std::path::PathBuf;

use pgtrawl_sources::SignedIn;
use tokio::sync::Mutex;

use crate::browser::Browser;
use crate::http::Http;
use crate::jar::Jar;
use crate::relay::Relay;
use crate::{FetchContext, Fetched, SetupError};
use account::Account;
pub use account::Selectors;
use job::{Job, Session};

/// How a process signs in, beside `SSO_USERNAME`, `SSO_PASSWORD` and `SSO_LOGIN_HOSTS`.
#[derive(Clone, Debug, Default)]
pub struct SsoSettings {
    /// A Netscape cookie file, of a login made elsewhere.
    pub cookies: Option<PathBuf>,
    /// For a form that is not recognised.
    pub selectors: Selectors,
}

pub(crate) struct Sso {
    account: Option<Account>,
    selectors: Selectors,
    session: Mutex<Session>,
}

impl Sso {
    /// None if this process has neither cookies nor the means to log in.
    pub(crate) fn new(settings: &SsoSettings, has_browser: bool) -> Result<Option<Self>, SetupError> {
        let account = Account::from_env()?.filter(|_| has_browser);
        let jar = settings.cookies.as_deref().map(Jar::from_file).transpose()?;
        Ok((account.is_some() || jar.is_some()).then(|| {
            let session = Mutex::new(Session::new(jar.unwrap_or_default()));
            Self { account, selectors: settings.selectors.clone(), session }
        }))
    }

    pub(crate) async fn fetch(&self, browser: Option<&Browser>, http: &Http, context: FetchContext<'_>) -> Fetched {
        let (mut session, mut relay) = (self.session.lock().await, Relay::new(http, context));
        let is_plain = context.config.rules.plain_http_hosts.contains(SignedIn::of(context.request).seed_host);
        if let Some(account) = self.account.as_ref().filter(|_| is_plain) {
            relay.plain_login_hosts = &account.login_hosts;
        }
        let (account, selectors) = (self.account.as_ref(), &self.selectors);
        let result = Job { account, selectors, browser, session: &mut session, relay: &mut relay }.run().await;
        relay.finish(result)
    }
}
