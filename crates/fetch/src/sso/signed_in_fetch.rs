//! One signed-in fetch: ask, and if the site wants a login, log in and ask again.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use pgtrawl_model::{Attempt, Backoff, FailureKind, Retry, WebUrl};
use pgtrawl_sources::{SignedIn, is_login_page, leads_to_login};
use reqwest::header::{COOKIE, HeaderMap};

use super::account::{Account, Selectors};
use super::login::{Login, LoginOutcome};
use super::scrub::scrub;
use crate::browser::Browser;
use crate::browser::render::render;
use crate::cookie_jar::CookieJar;
use crate::http::{Exchange, Message};
use crate::job_client::JobClient;
use crate::{Fetched, NOT_IN_CLEAR, Reservation, final_failure, web};

/// How long a login that cannot be done is not begun again, so that a thousand pages do not each start a browser.
const OBSTACLE_MEMORY: Duration = Duration::from_secs(60);

const NO_FORM: &str = "it asks for a login, but shows no form that is recognised; set the selectors, or use --cookies";

/// The cookies that this process's logins gave, and what they showed of each site.
pub(super) struct Session {
    jar: CookieJar,
    /// By origin, the sites at which the browser has been.
    sites: HashMap<String, LoginState>,
    /// The origin and path of every page that has led to a login form.
    login_pages: HashSet<String>,
}

/// What the browser's visits to a site have shown.
#[derive(Clone)]
enum LoginState {
    /// No password has been needed yet.
    Visited,
    /// A login gave access to this page. While the page is served, the login still holds.
    SignedIn(WebUrl),
    /// When a login proved impossible, and why.
    Blocked(Instant, Box<Attempt>),
}

/// How an answer asks for a login.
#[derive(Clone, Copy, PartialEq)]
enum Challenge {
    /// A redirect to a login page.
    Redirect,
    /// A login form or a way to one, which a page may also show to those who have signed in.
    Form,
    /// A 401 or 403, which may also mean that this one page is closed to us.
    Denial,
}

impl Session {
    pub(super) fn new(jar: CookieJar) -> Self {
        Self { jar, sites: HashMap::new(), login_pages: HashSet::new() }
    }

    /// Records a site's state. A site that is signed in stays so, since one page's failure says nothing about the rest.
    fn note(&mut self, url: &WebUrl, state: LoginState) {
        let known = self.sites.entry(url.origin().to_owned()).or_insert(LoginState::Visited);
        if matches!(state, LoginState::SignedIn(_)) || !matches!(known, LoginState::SignedIn(_)) {
            *known = state;
        }
    }
}

pub(super) struct SignedInFetch<'j, 'a> {
    pub(super) account: Option<&'j Account>,
    pub(super) selectors: &'j Selectors,
    pub(super) browser: Option<&'j Browser>,
    pub(super) session: &'j mut Session,
    pub(super) client: &'j mut JobClient<'a>,
}

impl SignedInFetch<'_, '_> {
    pub(super) async fn run(mut self) -> Result<Fetched, Box<Attempt>> {
        let url = self.client.url()?;
        let mut secrets = self.session.jar.secrets(&url);
        let mut exchange = self.ask(&url).await?;
        let challenge = self.challenge(&url, &exchange);
        let allows_secrets = self.client.allows_secrets(&url);
        if challenge.is_some() && !allows_secrets {
            return Err(final_failure(FailureKind::Login, format!("it asks for a login, and {NOT_IN_CLEAR}")));
        }
        // Until the browser has seen where a site keeps its login, any redirect may lead there.
        let is_unknown = allows_secrets && !self.session.sites.contains_key(url.origin());
        let is_suspect = challenge.is_some() || (is_unknown && web::location(&url, &exchange).is_some());
        if is_suspect && let Some((account, browser)) = self.account.zip(self.browser) {
            // The next downloads may need this memory, and nobody waits while holding some.
            exchange.reservation = Reservation::default();
            if self.needs_login(&url, challenge).await? {
                let seed_host = SignedIn::of(self.client.context.request).seed_host;
                let login = Login { account, selectors: self.selectors, seed_host, url: &url };
                let outcome = self.log_in(&login, browser, challenge).await?;
                exchange = self.ask_again(&url, challenge, outcome).await?;
            }
        }
        if matches!(self.challenge(&url, &exchange), Some(Challenge::Redirect | Challenge::Form)) {
            return Err(final_failure(
                FailureKind::Login,
                match self.account {
                    Some(_) => {
                        "it gives a login page even after a login; leave it out with --exclude, or use --cookies"
                    }
                    None => {
                        "it gives a login page, so the cookies have expired or are another site's; export them again"
                    }
                },
            ));
        }
        secrets.extend(self.session.jar.secrets(&url));
        scrub(&url, &mut exchange, &secrets)?;
        Ok(web::interpret(self.client.context, exchange))
    }

    /// The job's page, rendered if the seed wants that.
    async fn ask(&mut self, url: &WebUrl) -> Result<Exchange, Box<Attempt>> {
        let request = self.client.context.request;
        let prior = self.client.context.prior();
        if !SignedIn::of(request).render {
            return self.get(url, web::page_validators(prior)).await;
        }
        let absent = || {
            final_failure(
                FailureKind::Browser,
                "rendering it needs Chromium; install it for every worker that has cookies",
            )
        };
        let browser = self.browser.ok_or_else(absent)?;
        let served = self.get(url, HeaderMap::new()).await?;
        let mut cookies = self.session.jar.all();
        let rendered = render(browser, self.client, served, &mut cookies).await;
        self.session.jar.add(cookies);
        rendered
    }

    async fn get(&mut self, url: &WebUrl, mut headers: HeaderMap) -> Result<Exchange, Box<Attempt>> {
        headers.extend(self.session.jar.header(url).map(|cookies| (COOKIE, cookies)));
        let exchange = self.client.send(url, Message { headers, ..Message::default() }).await?;
        self.session.jar.update(url, &exchange.headers);
        Ok(exchange)
    }

    fn challenge(&self, url: &WebUrl, exchange: &Exchange) -> Option<Challenge> {
        let is_login_url = |to: &WebUrl| {
            let is_login_host = self.account.is_some_and(|account| account.is_login_host(to.host()));
            leads_to_login(url, to)
                || self.session.login_pages.contains(&origin_and_path(to))
                || (is_login_host && to.site() != url.site())
        };
        match exchange.status.as_u16() {
            401 | 403 => Some(Challenge::Denial),
            300..=399 => web::location(url, exchange).filter(is_login_url).map(|_| Challenge::Redirect),
            _ => (exchange.is_html() && is_login_page(url, &exchange.body)).then_some(Challenge::Form),
        }
    }

    /// Whether a login could change the answer. A host may hold several applications, so a redirect is always heeded.
    async fn needs_login(&mut self, url: &WebUrl, challenge: Option<Challenge>) -> Result<bool, Box<Attempt>> {
        match self.session.sites.get(url.origin()) {
            Some(LoginState::Blocked(since, obstacle)) if since.elapsed() < OBSTACLE_MEMORY => Err(obstacle.clone()),
            _ => Ok(challenge == Some(Challenge::Redirect) || !self.is_signed_in(url).await?),
        }
    }

    /// Whether another page of `url`'s site, which once needed a login, is served now.
    async fn is_signed_in(&mut self, url: &WebUrl) -> Result<bool, Box<Attempt>> {
        match self.session.sites.get(url.origin()).cloned() {
            Some(LoginState::SignedIn(proof)) if proof != *url => {
                let exchange = self.get(&proof, HeaderMap::new()).await?;
                Ok(self.challenge(&proof, &exchange).is_none())
            }
            _ => Ok(false),
        }
    }

    async fn log_in(
        &mut self,
        login: &Login<'_>,
        browser: &Browser,
        cause: Option<Challenge>,
    ) -> Result<LoginOutcome, Box<Attempt>> {
        tracing::debug!(site = login.url.origin(), "logging in");
        let result = login.run(browser, self.client, &mut self.session.jar).await;
        match &result {
            Ok(outcome) => {
                self.session.login_pages.extend(
                    outcome
                        .login_pages()
                        .iter()
                        .map(origin_and_path)
                        .filter(|page| *page != origin_and_path(login.url)),
                );
                self.session.note(login.url, LoginState::Visited);
            }
            Err(obstacle) if obstacle.retry == Retry::Never && cause.is_some() => {
                self.session.note(login.url, LoginState::Blocked(Instant::now(), obstacle.clone()));
            }
            Err(_) => {}
        }
        result
    }

    /// Finds out whether the login worked, and stops all signed-in requests of the run if a password was spent in vain.
    async fn ask_again(
        &mut self,
        url: &WebUrl,
        before: Option<Challenge>,
        outcome: LoginOutcome,
    ) -> Result<Exchange, Box<Attempt>> {
        let answer = self.ask(url).await;
        let after = answer.as_ref().ok().map(|exchange| self.challenge(url, exchange));
        let is_redirect =
            answer.as_ref().is_ok_and(|exchange| exchange.status != 304 && exchange.status.is_redirection());
        let reason = match (&outcome.tried_at, after) {
            (None, Some(Some(Challenge::Redirect | Challenge::Form))) => {
                self.session.note(url, LoginState::Blocked(Instant::now(), final_failure(FailureKind::Login, NO_FORM)));
                return Err(final_failure(FailureKind::Login, NO_FORM));
            }
            (None, _) => return answer,
            (Some(_), Some(None)) if !is_redirect => {
                self.session.note(url, LoginState::SignedIn(url.clone()));
                return answer;
            }
            (Some(host), _) if outcome.wants_code => {
                format!(
                    "the login at {host} asks for a one-time code as a second factor; sign in with a browser, and use --cookies"
                )
            }
            (Some(host), _) if outcome.was_refused => {
                format!("the login at {host} was refused; check SSO_USERNAME and SSO_PASSWORD")
            }
            // An ordinary redirect is given with or without a login, so it proves nothing itself.
            (Some(_), Some(None)) => {
                self.session.note(url, outcome.opened().cloned().map_or(LoginState::Visited, LoginState::SignedIn));
                return answer;
            }
            // The site is down, or has let us in and closes this one page.
            (Some(_), None) => return answer,
            (Some(_), Some(Some(Challenge::Denial))) if before != Some(Challenge::Denial) => return answer,
            (Some(host), _) => {
                format!("the login at {host} did not finish; if it needs a second factor, use --cookies")
            }
        };
        drop(answer);
        if !outcome.was_refused && self.is_signed_in(url).await.unwrap_or(false) {
            return Err(final_failure(FailureKind::Login, reason));
        }
        // Another try could lock the account.
        let lane = self.client.context.request.lane.as_ref();
        let backoff = lane.map(|lane| Backoff::Close { throttle: lane.name.clone(), reason: reason.clone() });
        Err(Box::new(Attempt { backoff, ..*final_failure(FailureKind::Login, reason) }))
    }
}

fn origin_and_path(url: &WebUrl) -> String {
    format!("{}{}", url.origin(), url.path())
}
