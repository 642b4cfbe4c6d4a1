//! The proxies that the usual variables name.

use std::fmt;
use std::sync::Arc;

use url::Url;

use super::no_proxy::NoProxy;

/// In pairs, for http, https and both.
pub(crate) const PROXY_VARIABLES: [&str; 6] =
    ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];

/// A proxy variable that cannot be read. Its value is not shown, as it may hold a password.
#[derive(Debug, thiserror::Error)]
#[error("{variable} names no proxy: {cause}; write it as http://proxy.example.org:3128, or unset it")]
pub struct ProxyError {
    variable: &'static str,
    cause: String,
}

/// It prints without its credentials.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Proxy {
    variable: &'static str,
    url: Url,
}

/// They are read here and not by reqwest, which passes over a mistyped one in silence and does not say which it used.
#[derive(Default)]
pub(crate) struct Proxies {
    http: Option<Arc<Proxy>>,
    https: Option<Arc<Proxy>>,
    exceptions: NoProxy,
}

impl Proxies {
    pub(super) fn from_env() -> Result<Self, ProxyError> {
        let first_of = |names: &[&'static str]| {
            let value = |name| Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned());
            names.iter().find_map(|name| Some((*name, value(name).filter(|value| !value.is_empty())?)))
        };
        let [http, https, all] = [0, 2, 4].map(|at| {
            first_of(&PROXY_VARIABLES[at..at + 2])
                .map(|(variable, value)| Proxy::parse(variable, &value).map(Arc::new))
                .transpose()
        });
        let http = http?;
        let https = https?;
        let all = if http.is_some() && https.is_some() { None } else { all? };
        let mut proxies = Self { http: http.or(all.clone()), https: https.or(all), ..Self::default() };
        if let Some((variable, list)) = first_of(&["no_proxy", "NO_PROXY"]).filter(|_| !proxies.is_empty()) {
            let faults;
            (proxies.exceptions, faults) = NoProxy::parse(&list);
            faults.iter().for_each(|fault| tracing::warn!("{variable}: {fault}"));
        }
        Ok(proxies)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.http.is_none() && self.https.is_none()
    }

    /// The proxy through which `url` is reached, if any.
    pub(super) fn to(&self, url: &Url) -> Option<&Arc<Proxy>> {
        let proxy = if url.scheme() == "https" { &self.https } else { &self.http };
        proxy.as_ref().filter(|_| !self.exceptions.matches(url.host_str().unwrap_or_default()))
    }
}

impl Proxy {
    fn parse(variable: &'static str, text: &str) -> Result<Self, ProxyError> {
        let fail = |cause: &str| ProxyError { variable, cause: cause.to_owned() };
        let named =
            text.split_once("://").filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let (scheme, rest) = named.unwrap_or(("http", text));
        let scheme = scheme.to_ascii_lowercase();
        let default_port = match scheme.as_str() {
            "http" => 80,
            "https" => 443,
            "socks4" | "socks4a" | "socks5" | "socks5h" => 1080,
            _ => return Err(fail("its scheme is none of http, https, socks4, socks4a, socks5 and socks5h")),
        };
        // Cut here, because a URL parser would end the address at a `#`, `?` or `/` in the password.
        let (credentials, place) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let mut url = Url::parse(&format!("{scheme}://{place}")).map_err(|error| fail(&error.to_string()))?;
        let has_path = !matches!(url.path(), "" | "/");
        if user.contains('/')
            || (named.is_none() && (has_path || (user.starts_with("http") && password.starts_with('/'))))
        {
            return Err(fail("its scheme is not followed by ://"));
        } else if url.path().ends_with(".pac") || url.path().ends_with("wpad.dat") {
            return Err(fail("it is a browser's auto-config script, in which the proxy's own address stands"));
        }
        let port = url.port().unwrap_or(default_port);
        url.set_username(user)
            .and_then(|()| url.set_password(Some(password)))
            .and_then(|()| url.set_port(Some(port)))
            .map_err(|()| fail("it has no valid host"))?;
        let proxy = Self { variable, url };
        // reqwest would go around a proxy whose address it cannot read.
        proxy.expose().parse::<hyper::Uri>().map_err(|_| fail("it has no valid host"))?;
        Ok(proxy)
    }

    /// Whether it is handed plain requests themselves, and so can answer in the host's place.
    pub(super) fn forwards(&self) -> bool {
        matches!(self.url.scheme(), "http" | "https")
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// Its URL for reqwest and git. This holds the password.
    pub(crate) fn expose(&self) -> String {
        let credentials = self.url.authority().rsplit_once('@').map(|(credentials, _)| format!("{credentials}@"));
        format!("{}://{}{}", self.url.scheme(), credentials.unwrap_or_default(), self.place())
    }

    fn place(&self) -> String {
        format!("{}:{}", self.url.host_str().unwrap_or_default(), self.url.port_or_known_default().unwrap_or_default())
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the proxy {} ({})", self.place(), self.variable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_may_hold_any_character_and_is_never_shown() {
        for (typed, meant) in [("a#b", "a#b"), ("12/?", "12/?"), ("a@b:c", "a@b:c"), ("a%23b", "a#b")] {
            let proxy = Proxy::parse("HTTP_PROXY", &format!("http://me:{typed}@p.org:3128/")).unwrap();
            let password = percent_encoding::percent_decode_str(proxy.url.password().unwrap());
            assert_eq!(password.decode_utf8_lossy(), meant);
            assert_eq!(proxy.to_string(), "the proxy p.org:3128 (HTTP_PROXY)");
        }
        assert_eq!(Proxy::parse("HTTP_PROXY", "me:a#b@p.org").unwrap().expose(), "http://me:a%23b@p.org:80");
    }

    #[test]
    fn a_mistyped_proxy_is_an_error_that_shows_no_password() {
        let texts = [
            "http//p.org:3128",
            "http:/p.org",
            "http//me:hunter2@p.org",
            "http:/me:hunter2@p.org",
            "htp://p.org",
            "http://me:hunter2",
            "http://",
            "p.org 3128",
            "http://p.org/proxy.pac",
        ];
        for text in texts {
            let error = Proxy::parse("HTTP_PROXY", text).err().unwrap_or_else(|| panic!("{text}")).to_string();
            assert!(error.starts_with("HTTP_PROXY") && !error.contains("hunter2"), "{error}");
        }
    }
}
