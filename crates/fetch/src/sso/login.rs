//! Opens a page in the browser and fills in the login form that it leads to, typing the password once at most.

use std::time::Duration;

use pgtrawl_model::{Attempt, FailureKind, Retry, WebUrl};
use pgtrawl_sources::{is_action, leads_to_login};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Account, Selectors};
use crate::browser::{Browser, Gateway, PageRequest, Purpose, Response, Tab};
use crate::cookie_jar::CookieJar;
use crate::final_failure;
use crate::http::Deadline;
use crate::job_client::JobClient;

const FORM_SCRIPT: &str = include_str!("form.js");

/// A login is several pages, so a short `--timeout` does not apply to it as a whole.
const MIN_TIME: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long a page must be without traffic to count as ready; to count as final; and, away from the site, as stuck.
const READY: Duration = Duration::from_millis(300);
const FINAL: Duration = Duration::from_secs(2);
const STUCK: Duration = Duration::from_secs(6);

/// How a login went, as far as the browser can tell. Only the site's next answer shows whether it worked.
#[derive(Default)]
pub(super) struct LoginOutcome {
    /// The host that was given the password, or that turned the user name down.
    pub(super) tried_at: Option<String>,
    /// Whether that host showed its form again.
    pub(super) was_refused: bool,
    pub(super) wants_code: bool,
    /// The pages up to the last one that held a form.
    trail: Vec<WebUrl>,
    /// Where on that trail the browser ended, if it came back to it.
    resumed_at: Option<usize>,
}

impl LoginOutcome {
    /// The page that sent the browser to the login, and that it came back to.
    pub(super) fn opened(&self) -> Option<&WebUrl> {
        self.trail.get(self.resumed_at?)
    }

    /// The pages that are known to be part of the login. The trail may begin with the site's ordinary redirects.
    pub(super) fn login_pages(&self) -> &[WebUrl] {
        &self.trail[self.resumed_at.map_or(self.trail.len().saturating_sub(1), |at| at + 1)..]
    }
}

pub(super) struct Login<'a> {
    pub(super) account: &'a Account,
    pub(super) selectors: &'a Selectors,
    pub(super) seed_host: &'a str,
    /// The page that asked for a login.
    pub(super) url: &'a WebUrl,
}

/// What `form.js` sees.
#[derive(Serialize, Deserialize)]
struct Form {
    url: String,
    action: String,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    Loading,
    None,
    /// A field that might as well be a newsletter's.
    PerhapsUsername,
    Username,
    Password,
    Submitted,
    /// It asks for a one-time code.
    Code,
    BadSelector,
}

impl Login<'_> {
    /// Leaves the browser's cookies in `jar`. An error means that the password was not typed.
    pub(super) async fn run(
        &self,
        browser: &Browser,
        client: &mut JobClient<'_>,
        jar: &mut CookieJar,
    ) -> Result<LoginOutcome, Box<Attempt>> {
        let time = Duration::from_millis(client.context.config.limits.timeout_ms).max(MIN_TIME);
        let mut tab = browser.open(LoginGateway { client, pages: Vec::new() }, &jar.all()).await?;
        let mut outcome = LoginOutcome::default();
        let result = Deadline::start(time).within(self.drive(&mut tab, &mut outcome)).await.flatten();
        jar.add(tab.close().await.1);
        if outcome.tried_at.is_some() { Ok(outcome) } else { result.map(|()| outcome) }
    }

    async fn drive(
        &self,
        tab: &mut Tab<'_, LoginGateway<'_, '_>>,
        outcome: &mut LoginOutcome,
    ) -> Result<(), Box<Attempt>> {
        tab.navigate(self.url).await?;
        let mut has_given_name = false;
        loop {
            tab.idle(POLL_INTERVAL).await?;
            let seen =
                tab.evaluate(FORM_SCRIPT, json!({ "selectors": self.selectors, "hasBegun": has_given_name })).await?;
            let Some(form) = Form::deserialize(seen).ok().filter(|_| tab.quiet_for() >= READY) else { continue };
            let page = WebUrl::parse(&form.url)
                .map_err(|_| final_failure(FailureKind::Login, "its login leads to a page that cannot be shown"))?;
            let stage = match form.stage {
                Stage::PerhapsUsername if self.is_authenticator(&page) => Stage::Username,
                Stage::PerhapsUsername => Stage::None,
                stage => stage,
            };
            let has_given_password = outcome.tried_at.is_some();
            match stage {
                Stage::Loading => {}
                Stage::Code => {
                    outcome.tried_at.get_or_insert_with(|| page.host().to_owned());
                    outcome.wants_code = true;
                    return Ok(());
                }
                Stage::BadSelector => {
                    return Err(final_failure(FailureKind::Login, "a login selector is not valid CSS; correct it"));
                }
                Stage::Username | Stage::Password
                    if has_given_password || (has_given_name && stage == Stage::Username) =>
                {
                    outcome.tried_at.get_or_insert_with(|| page.host().to_owned());
                    outcome.was_refused = true;
                    return Ok(());
                }
                Stage::Username | Stage::Password => {
                    for address in [&form.url, &form.action] {
                        self.check_trust(address, |url| tab.gateway.client.allows_secrets(url))?;
                    }
                    outcome.trail.append(&mut tab.gateway.pages);
                    // Noted first: if the page goes away in mid-call, the password must count as tried.
                    outcome.tried_at = (stage == Stage::Password).then(|| page.host().to_owned());
                    has_given_name = true;
                    let password = (stage == Stage::Password).then(|| self.account.password.expose());
                    let typing =
                        json!({ "form": form, "username": self.account.username.expose(), "password": password });
                    tab.evaluate(FORM_SCRIPT, json!({ "selectors": self.selectors, "typing": typing })).await?;
                    tab.idle(READY).await?;
                }
                Stage::None | Stage::PerhapsUsername | Stage::Submitted => {
                    let timeout = match (stage, page.site() == self.url.site()) {
                        (Stage::None, true) if has_given_password && page == *self.url => READY,
                        (Stage::None, true) => FINAL,
                        _ => STUCK,
                    };
                    if tab.quiet_for() >= timeout {
                        outcome.was_refused = stage == Stage::Submitted;
                        let is_back = stage == Stage::None && page.site() == self.url.site();
                        outcome.resumed_at = outcome.trail.iter().position(|passed| is_back && *passed == page);
                        return Ok(());
                    }
                }
            }
        }
    }

    fn is_authenticator(&self, page: &WebUrl) -> bool {
        leads_to_login(self.url, page) || (page.site() != self.url.site() && self.account.is_login_host(page.host()))
    }

    fn check_trust(&self, address: &str, allows_secrets: impl Fn(&WebUrl) -> bool) -> Result<(), Box<Attempt>> {
        let url = WebUrl::parse(address)
            .map_err(|_| final_failure(FailureKind::Login, "its login form is sent to no web address"))?;
        let host = url.host();
        let is_secure = |url: &WebUrl| url.origin().starts_with("https:");
        if host != self.seed_host && !self.account.is_login_host(host) {
            Err(final_failure(
                FailureKind::Login,
                format!("its login is on {host}, which may not get the password; add it to SSO_LOGIN_HOSTS"),
            ))
        } else if !allows_secrets(&url) || (is_secure(self.url) && !is_secure(&url)) {
            Err(final_failure(
                FailureKind::Login,
                format!("its login on {host} would send the password without https; use --cookies"),
            ))
        } else {
            Ok(())
        }
    }
}

struct LoginGateway<'r, 'a> {
    client: &'r mut JobClient<'a>,
    pages: Vec<WebUrl>,
}

impl Gateway for LoginGateway<'_, '_> {
    async fn answer(
        &mut self,
        PageRequest { url, purpose, message }: PageRequest,
    ) -> Result<Option<Response>, Box<Attempt>> {
        // Only the path can make it an action here: a login's query often says where to go after a logout.
        let start = self.client.url()?;
        if url != start && url.site() == start.site() && url.join("?").is_ok_and(|path| is_action(&path)) {
            return Ok(Some(Response::empty("text/html")));
        }
        let exchange = match self.client.send(&url, message).await {
            Ok(exchange) if purpose != Purpose::Page => return Ok(Some(exchange.into())),
            Ok(exchange) => exchange,
            Err(failure) if purpose != Purpose::Page && failure.retry != Retry::Uncounted => return Ok(None),
            Err(failure) => return Err(failure),
        };
        if exchange.status.is_server_error() || exchange.status.as_u16() == 429 {
            return Err(self.client.verdict(&url, &exchange));
        }
        self.pages.push(url);
        // A download, or an error without a body, would leave the form on show as if nothing had happened.
        let is_page =
            exchange.header("content-type").is_some_and(|value| value.contains("html")) && !exchange.body.is_empty();
        let can_show = exchange.status.is_redirection() || exchange.is_html() || is_page;
        let response = Response::from(exchange);
        Ok(Some(if can_show { response } else { response.blanked() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Secret;

    #[test]
    fn the_password_is_trusted_only_to_the_seeds_host_and_the_login_hosts_over_https() {
        let secret = || Secret::from_env("PATH").unwrap().unwrap();
        let account = Account { username: secret(), password: secret(), login_hosts: vec!["id.org".into()] };
        let url = WebUrl::parse("https://landed.org/").unwrap();
        let login = Login { account: &account, selectors: &Selectors::default(), seed_host: "a.org", url: &url };
        let addresses =
            ["https://a.org/", "https://id.org:8443/", "https://landed.org/", "https://x.id.org/", "http://id.org/"];
        assert_eq!(
            addresses.map(|address| login.check_trust(address, |_| true).is_ok()),
            [true, true, false, false, false]
        );
    }
}
