//! Settles how git may reach an http(s) repository: at which address, with which headers and with which token.
//!
//! One small request of our own comes first, and git follows no redirect. So a repository gets the same address guard,
//! retries and pauses as a page, and a token goes to no host that has not asked for one.

use std::env;
use std::path::PathBuf;

use pgtrawl_model::{Attempt, FailureKind, FetchError, Reply, Retry, WebUrl, host_variable};
use pgtrawl_sources::git::Forge;
use reqwest::StatusCode;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use url::{Host, Url};

use crate::http::{BUNDLE_VARIABLES, Exchange, Message, host_rules, run_headers};
use crate::job_client::JobClient;
use crate::secret::basic_authorization;
use crate::{FetchContext, Secret, SecretError, final_failure, web};

/// GitHub and GitLab take any name with a token.
const ANY_USERNAME: &str = "git";

pub(super) enum Access {
    Granted(Grant),
    Moved(Box<Reply>),
}

#[derive(Default)]
pub(super) struct Grant {
    /// Settings of git's, which may hold secrets.
    pub(super) config: Vec<(&'static str, String)>,
    /// The server only serves the repository's files, so its whole history must be fetched.
    pub(super) is_dumb: bool,
    /// The kind of forge, if the server's answer showed it.
    pub(super) forge: Option<Forge>,
}

pub(super) async fn negotiate(client: &mut JobClient<'_>, remote: &WebUrl) -> Result<Access, Box<Attempt>> {
    let context = client.context;
    let door = WebUrl::parse(&format!("{remote}/info/refs?service=git-upload-pack"));
    let door = door.map_err(|error| final_failure(FailureKind::Internal, error.to_string()))?;
    let mut headers = run_headers(context).map_err(Attempt::unsent)?;
    let mut exchange = knock(client, &door, &headers).await?;
    if exchange.status == StatusCode::UNAUTHORIZED {
        let unauthorized = |advice: String| {
            Attempt::failed(FetchError::with_status(FailureKind::Credentials, 401, advice), Retry::Never)
        };
        let host = remote.host();
        if !context.allows_secrets() {
            return Err(unauthorized(format!("{host} wants a login, and {}", crate::NOT_IN_CLEAR)).into());
        }
        let token =
            authorization(context).map_err(|error| final_failure(FailureKind::Credentials, error.to_string()))?;
        let absent =
            || format!("{host} wants a login, or has no such repository; set {}", host_variable("GIT_TOKEN", host));
        headers.insert(AUTHORIZATION, token.ok_or_else(|| unauthorized(absent()))?);
        exchange = knock(client, &door, &headers).await?;
        if exchange.status == StatusCode::UNAUTHORIZED {
            return Err(unauthorized(format!("{host} refuses the git token; check it and its user name")).into());
        }
    }
    if exchange.status.is_redirection() {
        let location =
            Some(new_home(&door, &exchange).ok_or_else(|| final_failure(FailureKind::Unreadable, NO_REPOSITORY))?);
        return Ok(Access::Moved(Box::new(Reply { status: exchange.status.as_u16(), location, ..Reply::default() })));
    } else if !exchange.status.is_success() {
        return Err(client.verdict(&door, &exchange));
    }
    let is_dumb = !exchange.header("content-type").is_some_and(|value| value.starts_with("application/x-git-upload"));
    if is_dumb && !lists_a_ref(&exchange.body) {
        return Err(final_failure(FailureKind::Unreadable, NO_REPOSITORY));
    }
    let mut config = vec![("http.followRedirects", "false".to_owned()), ("http.maxRequests", "1".to_owned())];
    config.extend(headers.iter().filter(|(name, _)| *name != "accept").map(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        if name == "user-agent" {
            ("http.userAgent", value.into())
        } else {
            ("http.extraHeader", format!("{name}: {value}"))
        }
    }));
    config.extend(authorities());
    // git ignores some proxy variables that pgtrawl reads, so it is told the proxy.
    config.extend(client.http.proxy_to(remote.as_str()).map(|proxy| ("http.proxy", proxy.expose())));
    if let Some(identity) = host_rules(context).and_then(|host| host.client_certificate.as_ref()) {
        config.push(("http.sslCert", identity.cert.display().to_string()));
        config.push(("http.sslKey", identity.key.display().to_string()));
    }
    if context.request.public_only {
        config.extend(pinned_addresses(client, remote).await?.map(|pin| ("http.curloptResolve", pin)));
    }
    Ok(Access::Granted(Grant { config, is_dumb, forge: super::forge::shown_by(&exchange.headers, b"") }))
}

/// git reads none of these variables itself, and takes one file and one folder.
fn authorities() -> impl Iterator<Item = (&'static str, String)> {
    let bundle = BUNDLE_VARIABLES.iter().find_map(|name| env::var_os(name).filter(|path| !path.is_empty()));
    let folder = env::var_os("SSL_CERT_DIR").and_then(|list| env::split_paths(&list).find(|path| path.is_dir()));
    [("http.sslCAInfo", bundle.map(PathBuf::from)), ("http.sslCAPath", folder)]
        .into_iter()
        .filter_map(|(key, path)| Some((key, std::path::absolute(path?).ok()?.display().to_string())))
}

fn lists_a_ref(body: &[u8]) -> bool {
    let digits = body.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    digits >= 40 && body[digits..].starts_with(b"\trefs/")
}

const NO_REPOSITORY: &str = "it does not answer as a git repository; give the address that `git clone` takes";

/// In version 2 of the protocol, the answer is a few lines of capabilities.
async fn knock(client: &mut JobClient<'_>, door: &WebUrl, headers: &HeaderMap) -> Result<Exchange, Box<Attempt>> {
    let mut headers = headers.clone();
    headers.insert("git-protocol", HeaderValue::from_static("version=2"));
    client.send(door, Message { headers, ..Message::default() }).await
}

/// None for a redirect to a login page, or from https to http, where a token could be overheard.
fn new_home(door: &WebUrl, exchange: &Exchange) -> Option<WebUrl> {
    let is_secure = |url: &WebUrl| url.origin().starts_with("https:");
    let target = web::location(door, exchange).filter(|target| is_secure(target) || !is_secure(door))?;
    WebUrl::parse(&format!("{}{}", target.origin(), target.path().strip_suffix("/info/refs")?)).ok()
}

/// The host's own token, or else the general one if it is meant for this host.
fn authorization(context: FetchContext<'_>) -> Result<Option<HeaderValue>, SecretError> {
    let host = &context.request.host;
    let named = env::var("GIT_HOST").ok().filter(|name| !name.is_empty());
    let is_general = named
        .as_ref()
        .or(context.config.rules.sole_git_host.as_ref())
        .is_some_and(|meant| meant.eq_ignore_ascii_case(host));
    let general = ["GIT_TOKEN", "GIT_USERNAME"].map(str::to_owned);
    let own = general.each_ref().map(|name| host_variable(name, host));
    for [token, username] in std::iter::once(own).chain(is_general.then_some(general)) {
        if let Some(token) = Secret::from_env(&token)? {
            let username = Secret::from_env(&username)?;
            return Ok(Some(basic_authorization(
                username.as_ref().map_or(ANY_USERNAME, Secret::expose),
                token.expose(),
            )));
        }
    }
    Ok(None)
}

/// Keeps git to the addresses that the guard allows, in curl's `HOST:PORT:ADDRESS,...` form.
async fn pinned_addresses(client: &JobClient<'_>, remote: &WebUrl) -> Result<Option<String>, Box<Attempt>> {
    let Ok(url) = Url::parse(remote.as_str()) else { return Ok(None) };
    let (Some(Host::Domain(name)), Some(port)) = (url.host(), url.port_or_known_default()) else { return Ok(None) };
    let addresses =
        client.http.guard.addresses(name).await.map_err(|reason| final_failure(FailureKind::Connect, reason))?;
    let spell = |address: &std::net::SocketAddr| address.to_string().trim_end_matches(":0").to_owned();
    let list: Vec<String> = addresses.iter().map(spell).collect();
    Ok((!list.is_empty()).then(|| format!("{name}:{port}:{}", list.join(","))))
}
