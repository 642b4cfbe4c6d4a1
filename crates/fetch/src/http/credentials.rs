//! The headers that a run sends to a host, its secrets among them.

use pgtrawl_model::{BasicAuth, FailureKind, FetchError, HeaderValue as Configured, HostRules};
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, USER_AGENT};

use crate::secret::basic_authorization;
use crate::{FetchContext, Secret};

/// They are looked up by each request's own host, so none can follow a redirect elsewhere.
pub(crate) fn run_headers(context: FetchContext<'_>) -> Result<HeaderMap, FetchError> {
    let unsendable = |name: &str| unusable(format!("the header {name} holds characters that HTTP forbids"));
    let user_agent = HeaderValue::from_bytes(context.config.rules.user_agent.as_bytes());
    let mut headers = HeaderMap::new();
    headers.insert(USER_AGENT, user_agent.map_err(|_| unsendable("User-Agent"))?);
    headers.insert(ACCEPT, HeaderValue::from_static("text/html, application/xhtml+xml, */*;q=0.8"));
    let Some(host) = host_rules(context) else { return Ok(headers) };
    let allows_secrets = context.allows_secrets();
    for (name, configured) in host.headers.iter().filter(|(_, value)| allows_secrets || !is_secret(value)) {
        let text = read(configured, &format!("the header {name}"))?;
        let mut value = HeaderValue::from_bytes(text.as_bytes()).map_err(|_| unsendable(name))?;
        value.set_sensitive(true);
        headers.insert(HeaderName::try_from(name).map_err(|_| unsendable(name))?, value);
    }
    if let Some(BasicAuth { user, password }) = host.basic_auth.as_ref().filter(|_| allows_secrets) {
        headers.insert(AUTHORIZATION, basic_authorization(&read(user, "basic-auth")?, &read(password, "basic-auth")?));
    }
    Ok(headers)
}

/// What to add to a 401 or 403 from a host for which the run has secrets.
pub(crate) fn advice_on_denial(context: FetchContext<'_>, status: u16) -> Option<String> {
    let host = host_rules(context)?;
    let values = host.headers.values().chain(host.basic_auth.iter().map(|basic| &basic.password));
    let variables: Vec<&str> = values
        .filter_map(|value| if let Configured::Secret { env } = value { Some(env.as_str()) } else { None })
        .collect();
    match status {
        _ if variables.is_empty() => None,
        401 | 403 if !context.allows_secrets() => Some(crate::NOT_IN_CLEAR.to_owned()),
        401 => Some(format!("check that {} is right and has not expired", variables.join(" and "))),
        _ => None,
    }
}

pub(crate) fn host_rules<'a>(context: FetchContext<'a>) -> Option<&'a HostRules> {
    context.config.rules.hosts.get(&context.request.host)
}

fn is_secret(value: &Configured) -> bool {
    matches!(value, Configured::Secret { .. })
}

fn read(value: &Configured, purpose: &str) -> Result<String, FetchError> {
    match value {
        Configured::Literal(text) => Ok(text.clone()),
        Configured::Secret { env } => match Secret::from_env(env).map_err(|error| unusable(error.to_string()))? {
            Some(secret) => Ok(secret.expose().to_owned()),
            None => Err(unusable(format!("{purpose} needs {env}; set it for every worker"))),
        },
    }
}

fn unusable(reason: String) -> FetchError {
    FetchError::new(FailureKind::Credentials, reason)
}
