//! The key, which every request but a health check must give.

use std::fmt;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, ORIGIN, WWW_AUTHENTICATE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pgtrawl_model::Digest;
use subtle::ConstantTimeEq;

use crate::error::{ApiError, Code};

/// Only its hash is kept, so a comparison tells nothing of its length either.
#[derive(Clone, Copy)]
pub struct ApiKey(Digest);

impl ApiKey {
    pub fn new(key: &str) -> Self {
        Self(Digest::of(key.trim().as_bytes()))
    }

    fn is(&self, given: &[u8]) -> bool {
        Digest::of(given.trim_ascii()).0.ct_eq(&self.0.0).into()
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ApiKey(..)")
    }
}

pub(crate) async fn guard(State(key): State<ApiKey>, request: Request, next: Next) -> Response {
    if request.uri().path() == "/healthz" || given_key(&request).is_some_and(|given| key.is(&given)) {
        return next.run(request).await;
    }
    let advice = "the key is missing or wrong; send the server's PGTRAWL_API_KEY as `Authorization: Bearer KEY`, or in \
                  a browser as the password";
    let challenge = [(WWW_AUTHENTICATE, "Basic realm=\"pgtrawl\", charset=\"UTF-8\"")];
    (challenge, ApiError::new(Code::Unauthorized, advice)).into_response()
}

fn given_key(request: &Request) -> Option<Vec<u8>> {
    let (scheme, value) = after_first(request.headers().get(AUTHORIZATION)?.as_bytes(), b' ')?;
    if scheme.eq_ignore_ascii_case(b"bearer") {
        return Some(value.to_vec());
    }
    // A browser adds a remembered password to a form that another site posts here, so such a request proves nothing.
    let may_be_forged = !request.method().is_safe() && request.headers().contains_key(ORIGIN);
    let pair = STANDARD.decode(value.trim_ascii()).ok().filter(|_| scheme.eq_ignore_ascii_case(b"basic"))?;
    after_first(&pair, b':').filter(|_| !may_be_forged).map(|(_, password)| password.to_vec())
}

fn after_first(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    bytes.iter().position(|byte| *byte == separator).map(|at| (&bytes[..at], &bytes[at + 1..]))
}
