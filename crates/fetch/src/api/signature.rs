//! Signs a GET for S3 with Signature Version 4.
//!
//! The signature goes into headers, since an address ends up in logs. Amazon's own crate would bring its SDK's runtime
//! for these forty lines.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use pgtrawl_model::{Digest, WebUrl};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use sha2::Sha256;

use crate::Secret;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

struct Keys<'a> {
    id: &'a str,
    secret: &'a str,
    session: Option<&'a str>,
}

/// With the keys in the worker's environment. Without any there are no headers, as a public bucket needs none.
pub(super) fn headers(url: &str, region: &str) -> Result<HeaderMap, String> {
    let read = |name| Secret::from_env(name).map_err(|error| error.to_string());
    let session = read("AWS_SESSION_TOKEN")?;
    let (id, secret) = match (read("AWS_ACCESS_KEY_ID")?, read("AWS_SECRET_ACCESS_KEY")?) {
        (Some(id), Some(secret)) => (id, secret),
        (None, None) => return Ok(HeaderMap::new()),
        _ => return Err("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both".to_owned()),
    };
    let session = session.as_ref().map(|token| token.expose().trim());
    let keys = Keys { id: id.expose().trim(), secret: secret.expose().trim(), session };
    let url = WebUrl::parse(url).map_err(|error| error.to_string())?;
    let header = |(name, text): (&'static str, String)| {
        let value = HeaderValue::try_from(text);
        let mut value = value.map_err(|_| "an AWS key holds characters that HTTP forbids; set it anew".to_owned())?;
        value.set_sensitive(true);
        Ok((HeaderName::from_static(name), value))
    };
    sign(&url, region, &keys, Timestamp::now()).into_iter().filter(|(name, _)| *name != "host").map(header).collect()
}

/// `url` must escape all but the unreserved characters, and so be in its canonical form but for the query's order.
fn sign(url: &WebUrl, region: &str, keys: &Keys<'_>, now: Timestamp) -> Vec<(&'static str, String)> {
    let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
    let no_body = Digest::of(b"").to_string();
    let host = url.origin().split_once("://").unwrap_or_default().1;
    let mut headers =
        vec![("host", host.to_owned()), ("x-amz-content-sha256", no_body.clone()), ("x-amz-date", time.clone())];
    headers.extend(keys.session.map(|token| ("x-amz-security-token", token.to_owned())));
    let names = headers.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(";");
    let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let mut query: Vec<&str> = url.query().unwrap_or_default().split('&').collect();
    query.sort_by_key(|pair| pair.split('=').next());
    let request = ["GET", url.path(), &query.join("&"), &lines, &names, &no_body].join("\n");

    let scope = format!("{}/{region}/s3/aws4_request", &time[..8]);
    let statement = format!("{ALGORITHM}\n{time}\n{scope}\n{}", Digest::of(request.as_bytes()));
    let signature =
        scope.split('/').chain([&*statement]).fold(format!("AWS4{}", keys.secret).into_bytes(), |key, text| {
            let mut mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any length");
            mac.update(text.as_bytes());
            mac.finalize().into_bytes().to_vec()
        });
    let proof = format!("Credential={}/{scope}, SignedHeaders={names}, Signature={}", keys.id, hex::encode(signature));
    headers.push(("authorization", format!("{ALGORITHM} {proof}")));
    headers
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example of a listing in Amazon's documentation of the scheme.
    #[test]
    fn a_listing_gets_the_signature_that_amazon_publishes() {
        let url = WebUrl::parse("https://examplebucket.s3.amazonaws.com/?prefix=J&max-keys=2").unwrap();
        let keys = Keys { id: "EXAMPLE", secret: "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", session: None };
        let (_, proof) = sign(&url, "us-east-1", &keys, "2013-05-24T00:00:00Z".parse().unwrap()).pop().unwrap();
        assert!(proof.ends_with("=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"), "{proof}");
    }
}
