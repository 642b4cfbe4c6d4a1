//! One attempt at a webhook's call.

use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::percent_decode_str;
use pgtrawl_model::{Signing, WebUrl, WebhookAddress, WebhookCall};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use sha2::Sha256;
use url::Url;

use super::{Post, PostError};
use crate::secret::basic_authorization;
use crate::{Fetcher, Secret, SecretError};

const TIMEOUT: Duration = Duration::from_secs(10);

/// No message holds the URL's path, query or password.
#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error("{0} is not set; set it for every worker")]
    Unset(String),
    #[error("{0} holds no http(s) URL")]
    NoUrl(String),
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error("its header {0} holds characters that HTTP forbids")]
    Header(String),
    #[error(transparent)]
    Post(#[from] PostError),
}

impl WebhookError {
    /// Whether another attempt could only fail in the same way.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Header(_) | Self::Post(PostError::Private))
    }
}

impl Fetcher {
    pub async fn call_webhook(&self, WebhookCall { webhook, body, .. }: &WebhookCall) -> Result<(), WebhookError> {
        let (url, authorization) = resolve(&webhook.address)?;
        let signature = webhook.signing.as_ref().map_or(Ok(None), |signing| signature_header(signing, body))?;
        let mut headers = HeaderMap::new();
        for (name, value) in webhook.headers.clone().into_iter().chain(signature) {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::from_bytes(value.as_bytes()).ok());
            let (name, value) = header.ok_or(WebhookError::Header(name))?;
            headers.insert(name, value);
        }
        headers.extend(authorization.map(|value| (AUTHORIZATION, value)));
        let post = Post { url: &url, headers, json: body, timeout: TIMEOUT, public_only: webhook.public_only };
        post.send(&self.http).await?;
        Ok(())
    }
}

/// The URL, and the `Authorization` that its user and password stand for.
fn resolve(address: &WebhookAddress) -> Result<(WebUrl, Option<HeaderValue>), WebhookError> {
    let env = match address {
        WebhookAddress::Url(url) => return Ok((url.clone(), None)),
        WebhookAddress::Secret { env } => env,
    };
    let secret = Secret::from_env(env)?.ok_or_else(|| WebhookError::Unset(env.clone()))?;
    let url = Url::parse(secret.expose()).map_err(|_| WebhookError::NoUrl(env.clone()))?;
    let [user, password] =
        [url.username(), url.password().unwrap_or_default()].map(|part| percent_decode_str(part).decode_utf8_lossy());
    let authorization = (!user.is_empty() || !password.is_empty()).then(|| basic_authorization(&user, &password));
    Ok((url.try_into().map_err(|_| WebhookError::NoUrl(env.clone()))?, authorization))
}

fn signature_header(signing: &Signing, body: &str) -> Result<Option<(String, String)>, WebhookError> {
    match Secret::from_env(&signing.env)? {
        Some(key) => Ok(Some((signing.header.clone(), signature(key.expose(), body)))),
        None if signing.is_required => Err(WebhookError::Unset(signing.env.clone())),
        None => Ok(None),
    }
}

fn signature(key: &str, body: &str) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length");
    mac.update(body.as_bytes());
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_is_that_of_rfc_4231() {
        assert_eq!(
            signature("Jefe", "what do ya want for nothing?"),
            "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
        );
    }
}
