//! Asks whether a repository has a README.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pgtrawl_model::{FailureKind, WebUrl};
use serde::{Deserialize, Serialize};

use super::call::{Quota, call};
use super::finding::derive;
use crate::engine::visit::Visitor;

const SHARD: &str = "validate";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

/// A README check's document.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Readme {
    Present,
    Missing,
    SamlProtected,
    Blocked,
    Unknown(String),
}

/// None for a name that is not `owner/name`, and so could lead to some other endpoint.
pub(super) fn url_of(api: &WebUrl, full_name: &str) -> Option<WebUrl> {
    let (owner, name) = full_name.split_once('/')?;
    if [owner, name].iter().any(|part| matches!(*part, "" | "." | "..") || part.contains('/')) {
        return None;
    }
    WebUrl::parse(&format!("{api}repos/{}/readme", utf8_percent_encode(full_name, ESCAPED))).ok()
}

pub(super) async fn readme(visit: &mut Visitor, url: &WebUrl) {
    let verdict = match call(visit, url, Quota::Core, SHARD).await {
        Ok(_) => Readme::Present,
        Err(error) if error.kind == FailureKind::SamlProtected => Readme::SamlProtected,
        Err(error) if error.status == Some(404) => Readme::Missing,
        Err(error) if error.kind == FailureKind::RepositoryBlocked => Readme::Blocked,
        Err(error) => {
            visit.fail(url.as_str(), &error, false);
            Readme::Unknown(error.reason)
        }
    };
    derive(visit, url, &verdict);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_steer_the_call_to_another_endpoint() {
        let api = WebUrl::parse("https://a.org/api/v3/").unwrap();
        let path = |name| url_of(&api, name).map(|url| url.path().to_owned());
        assert_eq!(path("o/n.rs").unwrap(), "/api/v3/repos/o/n.rs/readme");
        assert_eq!(path("o/%2e%2e?#\\").unwrap(), "/api/v3/repos/o/%252e%252e%3F%23%5C/readme");
        assert_eq!(["../user", "o/..", "o/n/issues", "o", "/n"].map(path), [const { None }; 5]);
    }
}
