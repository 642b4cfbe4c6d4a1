//! Fetches a page with the cookies of a login, and logs in first whenever the site asks for that instead.
//!
//! The whole exchange with the authenticator happens within one job. So it is under that job's lane, and none of its
//! addresses, which carry tickets, is ever recorded.

mod job;
mod login;
mod scrub;

use std::path::PathBuf;

use pgtrawl_model::WebUrl;
use pgtrawl_sources::SignedIn;
use serde::Serialize;
use tokio::sync::Mutex;

use crate::browser::Browser;
use crate::http::Http;
use crate::jar::Jar;
use crate::relay::Relay;
use crate::{FetchContext, Fetched, Secret, SetupError};
use job::{Job, Session};

/// How a process signs in, beside `SSO_USERNAME`, `SSO_PASSWORD` and `SSO_LOGIN_HOSTS`.
#[derive(Clone, Debug, Default)]
pub struct SsoSettings {
    /// A Netscape cookie file, of a login made elsewhere.
    pub cookies: Option<PathBuf>,
    /// For a form that is not recognised.
    pub selectors: Selectors,
}

/// CSS selectors for the parts of a login form.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Selectors {
    /// The field for the user name.
    pub username: Option<String>,
    /// The field for the password.
    pub password: Option<String>,
    /// The button that sends each step.
    pub submit: Option<String>,
}

pub(crate) struct Sso {
    account: Option<Account>,
    selectors: Selectors,
    session: Mutex<Session>,
}

struct Account {
    username: Secret,
    password: Secret,
    login_hosts: Vec<String>,
}

impl Account {
    fn from_env() -> Result<Option<Self>, SetupError> {
        let hosts = std::env::var("SSO_LOGIN_HOSTS").unwrap_or_default();
        let host = |word: &str| WebUrl::parse(word).or_else(|_| WebUrl::parse(&format!("https://{word}"))).ok();
        let login_hosts = hosts.split([',', ' ']).filter_map(host).map(|url| url.host().to_owned()).collect();
        let pair = Secret::from_env("SSO_USERNAME")?.zip(Secret::from_env("SSO_PASSWORD")?);
        Ok(pair.map(|(username, password)| Self { username, password, login_hosts }))
    }

    fn is_login_host(&self, host: &str) -> bool {
        self.login_hosts.iter().any(|listed| listed == host)
    }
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
        let result = Job { sso: self, browser, session: &mut session, relay: &mut relay }.run().await;
        relay.finish(result)
    }
}
