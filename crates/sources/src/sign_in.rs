//! What is particular to a signed-in request, and how to tell that a site wants a login instead of answering.

use html5gum::{DefaultEmitter, Token, Tokenizer};
use pgtrawl_model::{Lane, Request, Seed, WebUrl};
use url::form_urlencoded;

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

pub(crate) fn mark(request: &mut Request, seed: &Seed) {
    let host = seed.target.host().unwrap_or_default();
    request.variant = Some(format!("{host}{}", if seed.render { RENDERED } else { "" }));
    request.lane = Some(Lane { name: LANE.to_owned(), cap: Some(1) });
}

/// Whether a redirect is part of a login: it adds a login's path or parameters, or carries the way back.
pub fn leads_to_login(from: &WebUrl, to: &WebUrl) -> bool {
    let known = login_words(from);
    let way_back = &from.as_str()[from.origin().len()..];
    let leads_back = |value: &str| value == way_back || value == from.as_str();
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

/// Whether a page asks for a user name and one password, is the first of two such steps, or forwards to SAML.
pub fn is_login_page(html: &[u8]) -> bool {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut names, mut passwords, mut is_first_step) = (0, 0, false);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        let Token::StartTag(tag) = token else { continue };
        if tag.name.as_slice() != b"input" {
            continue;
        }
        let attribute = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| value.to_ascii_lowercase());
        let purpose = attribute("autocomplete").unwrap_or_default();
        match attribute("type").as_deref().unwrap_or(b"text") {
            b"hidden" if attribute("name").is_some_and(|name| name == b"samlrequest") => return true,
            b"password" if purpose == b"new-password" => return false,
            b"password" => passwords += 1,
            b"text" | b"email" => {
                names += 1;
                is_first_step |= purpose.starts_with(b"username");
            }
            _ => {}
        }
    }
    matches!((names, passwords, is_first_step), (1.., 1, _) | (1, 0, true))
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
        for to in ["/Login.aspx", "//id.org/x?SAMLRequest=1", "/gate?next=%2Fp%3Fq", "/p?ticket=ST-1", "/cas/x"] {
            assert!(leads("/p?q", to), "{to}");
        }
        assert!(!leads("/docs/auth", "/docs/auth/") && !leads("/p", "/login-help") && !leads("/p", "/p?lang=en"));
    }

    #[test]
    fn only_a_form_that_signs_in_makes_a_login_page() {
        let logins = [
            "<input name=u><INPUT TYPE=Password>",
            "<input autocomplete=username>",
            "<input type=hidden name=SAMLRequest>",
        ];
        let others = [
            "<input name=q>",
            "<input type=password name=confirm>",
            "<input name=q><input type=password><input type=password>",
            "<textarea><input name=u><input type=password></textarea>",
        ];
        assert!(logins.iter().all(|html| is_login_page(html.as_bytes())));
        assert!(!others.iter().any(|html| is_login_page(html.as_bytes())));
    }
}
