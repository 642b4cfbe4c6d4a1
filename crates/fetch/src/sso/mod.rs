//! Fetches a page with the cookies of a login, and logs in first whenever the site asks for that instead.
//!
//! The whole exchange with the authenticator happens within one job. So it is under that job's lane, and none of its
//! addresses, which carry tickets, is ever recorded.

mod jar;
mod login;
mod scrub;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use pgtrawl_model::{Attempt, Lane, Restraint, Retry, WebUrl};
use pgtrawl_sources::{SignedIn, is_login_page, leads_to_login};
use reqwest::header::{COOKIE, HeaderMap};
use serde::Serialize;
use tokio::sync::Mutex;

use crate::browser::Browser;
use crate::http::{Exchange, Http, Message};
use crate::relay::Relay;
use crate::render::render;
use crate::{Fetched, Order, Reservation, Secret, SetupError, final_failure, web};
pub use jar::CookieFileError;
use jar::Jar;
use login::{Login, Outcome};

/// How long a login that cannot be done is not begun again, so that a thousand pages do not each start a browser.
const OBSTACLE_MEMORY: Duration = Duration::from_secs(60);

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

#[derive(Default)]
struct Session {
    jar: Jar,
    /// By origin, the sites at which the browser has been.
    sites: HashMap<String, Site>,
    /// The origin and path of every page that has led to a login form.
    gates: HashSet<String>,
}

#[derive(Default)]
struct Site {
    /// A page that a login opened. While it is served, the login holds.
    proof: Option<WebUrl>,
    obstacle: Option<(Instant, Box<Attempt>)>,
}

/// How an answer asks for a login.
#[derive(Clone, Copy, PartialEq)]
enum Challenge {
    /// A redirect to one.
    Redirect,
    /// A login form, which a page may also show to those who have signed in.
    Form,
    /// A 401 or 403, which may also mean that this one page is closed to us.
    Denial,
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
            let session = Mutex::new(Session { jar: jar.unwrap_or_default(), ..Session::default() });
            Self { account, selectors: settings.selectors.clone(), session }
        }))
    }

    pub(crate) async fn fetch(&self, browser: Option<&Browser>, http: &Http, order: Order<'_>) -> Fetched {
        let (mut session, mut relay) = (self.session.lock().await, Relay::new(http, order));
        let result = Job { sso: self, browser, session: &mut session, relay: &mut relay }.run().await;
        relay.finish(result)
    }
}

/// One signed-in fetch.
struct Job<'j, 'a> {
    sso: &'j Sso,
    browser: Option<&'j Browser>,
    session: &'j mut Session,
    relay: &'j mut Relay<'a>,
}

impl Job<'_, '_> {
    async fn run(mut self) -> Result<Fetched, Box<Attempt>> {
        let url = self.relay.url()?;
        let mut secrets = self.session.jar.secrets(&url);
        let mut exchange = self.ask(&url).await?;
        let challenge = self.challenge(&url, &exchange);
        // Until the browser has seen where a site keeps its login, any redirect may lead there.
        let is_unknown = self.sso.account.is_some() && !self.session.sites.contains_key(url.origin());
        if challenge.is_some() || (is_unknown && web::location(&url, &exchange).is_some()) {
            // A login's downloads may need this memory, and nobody waits while holding some.
            exchange.reservation = Reservation::default();
            if self.needs_login(&url, challenge).await? {
                exchange = self.ask_after_login(&url, challenge).await?;
            }
        }
        match self.challenge(&url, &exchange) {
            Some(Challenge::Redirect | Challenge::Form) => Err(final_failure(match self.sso.account {
                Some(_) => "it gives a login page even after a login; check the selectors, or use --cookies",
                None => "it gives a login page, so the cookies have expired or are another site's; export them again",
            })),
            Some(Challenge::Denial) | None => {
                secrets.extend(self.session.jar.secrets(&url));
                scrub::scrub(&url, &mut exchange, &secrets)?;
                Ok(web::interpret(self.relay.order, exchange))
            }
        }
    }

    /// The job's page, rendered if the seed wants that.
    async fn ask(&mut self, url: &WebUrl) -> Result<Exchange, Box<Attempt>> {
        let Order { request, prior, .. } = self.relay.order;
        if !SignedIn::of(request).render {
            return self.get(url, web::validators(prior)).await;
        }
        let browser =
            self.browser.ok_or_else(|| final_failure("rendering it needs Chromium; install it for every worker"))?;
        let served = self.get(url, HeaderMap::new()).await?;
        let mut cookies = self.session.jar.all();
        let rendered = render(browser, self.relay, served, &mut cookies).await;
        self.session.jar.add(cookies);
        rendered
    }

    async fn get(&mut self, url: &WebUrl, mut headers: HeaderMap) -> Result<Exchange, Box<Attempt>> {
        headers.extend(self.session.jar.header(url).map(|cookies| (COOKIE, cookies)));
        let exchange = self.relay.send(url, Message { headers, ..Message::default() }).await?;
        self.session.jar.update(url, &exchange.headers);
        Ok(exchange)
    }

    fn challenge(&self, url: &WebUrl, exchange: &Exchange) -> Option<Challenge> {
        let is_gate = |to: &WebUrl| {
            let is_login_host = self.sso.account.as_ref().is_some_and(|account| account.is_login_host(to.host()));
            leads_to_login(url, to)
                || self.session.gates.contains(&gate(to))
                || (is_login_host && to.site() != url.site())
        };
        match exchange.status.as_u16() {
            401 | 403 => Some(Challenge::Denial),
            300..=399 => web::location(url, exchange).filter(is_gate).map(|_| Challenge::Redirect),
            _ => (exchange.is_html() && is_login_page(&exchange.body)).then_some(Challenge::Form),
        }
    }

    /// Whether a login is possible and could change the answer.
    async fn needs_login(&mut self, url: &WebUrl, challenge: Option<Challenge>) -> Result<bool, Box<Attempt>> {
        let Some(site) = self.session.sites.get(url.origin()) else { return Ok(self.sso.account.is_some()) };
        if let Some((_, obstacle)) = site.obstacle.as_ref().filter(|(since, _)| since.elapsed() < OBSTACLE_MEMORY) {
            return Err(obstacle.clone());
        }
        match site.proof.clone() {
            Some(proof) if proof != *url && challenge != Some(Challenge::Redirect) => {
                let exchange = self.get(&proof, HeaderMap::new()).await?;
                Ok(self.challenge(&proof, &exchange).is_some())
            }
            _ => Ok(true),
        }
    }

    async fn ask_after_login(&mut self, url: &WebUrl, before: Option<Challenge>) -> Result<Exchange, Box<Attempt>> {
        let outcome = self.log_in(url).await?;
        let answer = self.ask(url).await;
        let after = answer.as_ref().map(|exchange| self.challenge(url, exchange));
        let site = self.session.sites.entry(url.origin().to_owned()).or_default();
        let Some(host) = outcome.tried_at else {
            if matches!(after, Ok(Some(_))) && site.proof.is_none() && before != Some(Challenge::Denial) {
                let obstacle = final_failure(
                    "it asks for a login, but shows no form that is recognised; set the selectors, or use --cookies",
                );
                site.obstacle = Some((Instant::now(), obstacle.clone()));
                return Err(obstacle);
            }
            return answer;
        };
        let reason = match after {
            Ok(None) => {
                site.proof = Some(url.clone());
                return answer;
            }
            _ if outcome.was_refused => format!("the login at {host} was refused; check SSO_USERNAME and SSO_PASSWORD"),
            Ok(Some(Challenge::Denial)) if before != Some(Challenge::Denial) => return answer,
            Err(_) => return answer,
            Ok(Some(_)) => format!("the login at {host} did not finish; if it needs a second factor, use --cookies"),
        };
        // Another try could lock the account, so nobody makes one in this run.
        let close = |lane: &Lane| Restraint::Close { gate: lane.name.clone(), reason: reason.clone() };
        Err(Box::new(Attempt {
            restraint: self.relay.order.request.lane.as_ref().map(close),
            ..*final_failure(&reason)
        }))
    }

    async fn log_in(&mut self, url: &WebUrl) -> Result<Outcome, Box<Attempt>> {
        let (account, browser) =
            self.sso.account.as_ref().zip(self.browser).expect("only a process that can log in needs to");
        let seed_host = SignedIn::of(self.relay.order.request).seed_host;
        tracing::debug!(site = url.origin(), "logging in");
        let login = Login { account, selectors: &self.sso.selectors, seed_host, url };
        let result = login.run(browser, self.relay, &mut self.session.jar).await;
        match &result {
            Ok(outcome) => self.session.gates.extend(outcome.gates.iter().map(gate).filter(|page| *page != gate(url))),
            Err(obstacle) if obstacle.retry == Retry::Never => {
                self.session.sites.entry(url.origin().to_owned()).or_default().obstacle =
                    Some((Instant::now(), obstacle.clone()));
            }
            Err(_) => {}
        }
        result
    }
}

fn gate(url: &WebUrl) -> String {
    format!("{}{}", url.origin(), url.path())
}
