//! Fetches a page with the cookies of a login, and logs in first whenever the site asks for that instead.
//!
//! The whole exchange with the authenticator happens within one job. So it is under that job's lane, and none of its
//! addresses, which carry tickets, is ever recorded.

mod account;
mod login;
mod scrub;
mod signed_in_fetch;

use std::path::PathBuf;

use pgtrawl_sources::SignedIn;
use tokio::sync::Mutex;

use crate::browser::Browser;
use crate::cookie_jar::CookieJar;
use crate::http::Http;
use crate::job_client::JobClient;
use crate::{FetchContext, Fetched, SetupError};
use account::Account;
pub use account::Selectors;
use signed_in_fetch::{Session, SignedInFetch};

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
        let jar = settings.cookies.as_deref().map(CookieJar::from_file).transpose()?;
        Ok((account.is_some() || jar.is_some()).then(|| {
            let session = Mutex::new(Session::new(jar.unwrap_or_default()));
            Self { account, selectors: settings.selectors.clone(), session }
        }))
    }

    pub(crate) async fn fetch(&self, browser: Option<&Browser>, http: &Http, context: FetchContext<'_>) -> Fetched {
        let mut session = self.session.lock().await;
        let mut client = JobClient::new(http, context);
        let is_plain = context.config.rules.plain_http_hosts.contains(SignedIn::of(context.request).seed_host);
        if let Some(account) = self.account.as_ref().filter(|_| is_plain) {
            client.plain_login_hosts = &account.login_hosts;
        }
        let account = self.account.as_ref();
        let selectors = &self.selectors;
        let result =
            SignedInFetch { account, selectors, browser, session: &mut session, client: &mut client }.run().await;
        client.finish(result)
    }
}
