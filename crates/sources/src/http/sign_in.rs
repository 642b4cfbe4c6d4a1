//! What is particular to a signed-in request, and which redirects are part of a login.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pgtrawl_model::{Lane, Request, WebUrl};
use url::form_urlencoded;

use crate::Source;

/// Signed-in requests and logins go one at a time over the whole fleet.
const LANE: &str = "signed-in requests";
const RENDERED: &str = " rendered";

const LOGIN_SEGMENTS: [&str; 16] = [
    "adfs",
    "auth",
    "authorize",
    "cas",
    "idp",
    "login",
    "logon",
    "oauth",
    "oauth2",
    "oidc",
    "saml",
    "saml2",
    "shibboleth",
    "sign_in",
    "signin",
    "sso",
];
const LOGIN_PARAMETERS: [&str; 9] = [
    "access_token",
    "client_id",
    "id_token",
    "redirect_uri",
    "samlart",
    "samlrequest",
    "samlresponse",
    "session_state",
    "ticket",
];

/// What a signed-in request says beyond its URL. Both parts can change the answer, so they make up its variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignedIn<'a> {
    /// The host that the operator named, which may be given the password. A redirect may have led elsewhere.
    pub seed_host: &'a str,
    /// Whether the page's scripts are run.
    pub render: bool,
}

impl<'a> SignedIn<'a> {
    /// Reads them from `request`.
    pub fn of(request: &'a Request) -> Self {
        let variant = request.variant.as_deref().unwrap_or_default();
        Self { seed_host: variant.trim_end_matches(RENDERED), render: variant.ends_with(RENDERED) }
    }
}

pub(crate) fn mark(request: &mut Request, source: &Source) {
    let host = source.profile.host.as_deref().unwrap_or_default();
    request.variant = Some(format!("{host}{}", if source.seed.render { RENDERED } else { "" }));
    request.lane = Some(Lane { name: LANE.to_owned(), cap: Some(1) });
}

/// Whether a redirect is part of a login: it adds a login's path or parameters, or carries the way back.
pub fn leads_to_login(from: &WebUrl, to: &WebUrl) -> bool {
    let known = login_words(from);
    let way_back = &from.as_str()[from.origin().len()..];
    let leads_back = |value: &str| {
        // LemonLDAP::NG writes it in base64.
        value == way_back
            || value == from.as_str()
            || STANDARD.decode(value).is_ok_and(|url| url == from.as_str().as_bytes())
    };
    login_words(to).iter().any(|word| !known.contains(word))
        || form_urlencoded::parse(to.query().unwrap_or_default().as_bytes()).any(|(_, value)| leads_back(&value))
}

fn login_words(url: &WebUrl) -> Vec<&'static str> {
    let among = |words: &[&'static str], name: &str, end: char| {
        let stem = name.split(end).next().unwrap_or_default();
        words.iter().copied().find(|word| word.eq_ignore_ascii_case(stem))
    };
    let segments = url.path().split(['/', ';']).filter_map(|name| among(&LOGIN_SEGMENTS, name, '.'));
    let parameters = url.query().unwrap_or_default().split('&').filter_map(|pair| among(&LOGIN_PARAMETERS, pair, '='));
    segments.chain(parameters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_to_a_login_is_told_from_an_ordinary_one() {
        let leads = |from: &str, to: &str| {
            let from = WebUrl::parse(&format!("https://a.org{from}")).unwrap();
            leads_to_login(&from, &from.join(to).unwrap())
        };
        for to in [
            "/Login.aspx",
            "//id.org/x?SAMLRequest=1",
            "/gate?next=%2Fp%3Fq",
            "/p?ticket=ST-1",
            "/cas/x",
            "//id.org/?url=aHR0cHM6Ly9hLm9yZy9wP3E%3D",
        ] {
            assert!(leads("/p?q", to), "{to}");
        }
        assert!(!leads("/docs/auth", "/docs/auth/") && !leads("/p", "/login-help") && !leads("/p", "/p?lang=en"));
    }
}
