//! Keeps a login's cookies out of what is recorded, where a site repeats them in a page or a redirect.

use pgtrawl_model::{Attempt, FailureKind, Media, WebUrl};
use reqwest::header::{HeaderValue, LOCATION};

use crate::http::Exchange;
use crate::{final_failure, web};

const MASK: &[u8] = b"redacted";

pub(super) fn scrub(url: &WebUrl, exchange: &mut Exchange, secrets: &[String]) -> Result<(), Box<Attempt>> {
    if let Some(target) = web::location(url, exchange).filter(|_| exchange.status.is_redirection()) {
        // Another site is told who we are by a ticket or a signature in the query.
        let kept = if target.site() == url.site() {
            target.to_string()
        } else {
            format!("{}{}", target.origin(), target.path())
        };
        let is_clean = !secrets.iter().any(|secret| kept.contains(secret));
        let header = HeaderValue::try_from(kept).ok().filter(|_| is_clean);
        let header = header.ok_or_else(|| {
            final_failure(FailureKind::Redirect, "it redirects to an address that holds the login's cookie")
        })?;
        exchange.headers.insert(LOCATION, header);
    }
    let media = Media::of(exchange.header("content-type").unwrap_or_default());
    if matches!(media, Media::Html | Media::Text | Media::Json | Media::Notebook | Media::Xml) || exchange.is_html() {
        secrets.iter().for_each(|secret| mask(&mut exchange.body, secret.as_bytes()));
    }
    Ok(())
}

fn mask(body: &mut Vec<u8>, secret: &[u8]) {
    let mut masked = Vec::new();
    let mut done = 0;
    for at in memchr::memmem::find_iter(body, secret) {
        masked.extend_from_slice(&body[done..at]);
        masked.extend_from_slice(MASK);
        done = at + secret.len();
    }
    body.splice(..done, masked);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_copy_of_a_secret_is_masked_and_other_bytes_stay() {
        let mut body = b"\xff s3cret&s3cret.".to_vec();
        super::mask(&mut body, b"s3cret");
        assert_eq!(body, b"\xff redacted&redacted.");
    }
}
