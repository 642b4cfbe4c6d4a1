//! What an exchange that broke off means, and whose fault it is.

use std::error::Error;
use std::io;
use std::net::SocketAddr;

use hyper_util::client::legacy::connect::HttpInfo;
use openssl::error::ErrorStack;
use pgtrawl_model::{Attempt, FailureKind, FetchError, Retry};
use reqwest::StatusCode;
use rustix::io::Errno;

use super::guard::PrivateAddress;
use super::proxy::Proxy;
use crate::{final_failure, transient_failure};

/// OpenSSL's reason codes, which the bindings do not name.
const CERTIFICATE_VERIFY_FAILED: i32 = 134;
const WRONG_VERSION_NUMBER: i32 = 267;
const UNEXPECTED_EOF: i32 = 294;
const HANDSHAKE_FAILURE: i32 = 1040;
/// The alerts from `bad_certificate` to `certificate_unknown`, `unknown_ca` and `certificate_required`.
const CERTIFICATE_ALERTS: [i32; 7] = [1042, 1043, 1044, 1045, 1046, 1048, 1116];

type Cause = dyn Error + 'static;

/// Why a request brought no answer.
#[derive(Debug, thiserror::Error)]
pub(super) enum SendError {
    #[error("cannot use the client certificate: {0}; check client-cert and client-key on every worker")]
    Identity(String),
    #[error("cannot load the authorities: {0}; check REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE on every worker")]
    Authorities(native_tls::Error),
    #[error(transparent)]
    Transport(#[from] reqwest::Error),
}

impl SendError {
    pub(super) fn into_attempt(self, proxy: Option<&Proxy>, is_encrypted: bool) -> Box<Attempt> {
        match self {
            Self::Identity(_) => unsent(FailureKind::Credentials, self.to_string()),
            Self::Authorities(_) => unsent(FailureKind::Certificate, self.to_string()),
            Self::Transport(error) => transport_failure(&error.without_url(), proxy, is_encrypted),
        }
    }
}

fn transport_failure(error: &reqwest::Error, proxy: Option<&Proxy>, is_encrypted: bool) -> Box<Attempt> {
    let root = root_cause(error);
    let is_out_of_files = |error: &io::Error| matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE));
    if chain(error).filter_map(<Cause>::downcast_ref).any(is_out_of_files) {
        let reason = "this worker has run out of open files; raise ulimit -n, or lower --concurrency";
        return transient_failure(FailureKind::Internal, reason);
    } else if find::<PrivateAddress>(error).is_some() {
        return unsent(FailureKind::PrivateAddress, root);
    } else if error.is_builder() {
        return unsent(FailureKind::Unreadable, format!("HTTP cannot ask for it: {root}"));
    } else if !error.is_connect() {
        return broken(error);
    }
    // hyper-util does not export the type of a tunnel's error.
    let tunnel = chain(error).find_map(|cause| Some(cause.to_string().strip_prefix("tunnel error: ")?.to_owned()));
    let handshake = find::<native_tls::Error>(error).filter(|_| is_encrypted && tunnel.is_none());
    match (proxy, tunnel.as_deref(), handshake) {
        (Some(proxy), Some("proxy authorization required"), _) => {
            refused_by(proxy, StatusCode::PROXY_AUTHENTICATION_REQUIRED)
        }
        (Some(proxy), Some("unsuccessful"), _) => refusal(
            FailureKind::Proxy,
            format!("{proxy} cannot or will not reach the host; if it is up, have it allowed or add it to NO_PROXY"),
        ),
        (Some(proxy), _, None) => {
            transient_failure(FailureKind::Proxy, format!("cannot connect through {proxy}: {root}"))
        }
        (.., Some(handshake)) if has_tls_reason(error, &[CERTIFICATE_VERIFY_FAILED]) => untrusted(handshake),
        _ if has_tls_reason(error, &CERTIFICATE_ALERTS) => broken(error),
        _ if has_tls_reason(error, &[HANDSHAKE_FAILURE]) => refusal(
            FailureKind::Connect,
            format!("cannot connect: {root}; it may want a client-cert, or speak only outdated TLS"),
        ),
        _ if has_tls_reason(error, &[WRONG_VERSION_NUMBER]) => {
            refusal(FailureKind::Connect, format!("cannot connect: {root}; that port seems to speak plain HTTP"))
        }
        _ => refusal(FailureKind::Connect, format!("cannot connect: {root}")),
    }
}

/// For an error after the connection was made. TLS 1.3 turns a client certificate down only then.
pub(super) fn broken(error: &Cause) -> Box<Attempt> {
    let root = root_cause(error);
    if has_tls_reason(error, &CERTIFICATE_ALERTS) {
        let reason =
            format!("it wants a client certificate that it trusts ({root}); set client-cert in the host's section");
        return final_failure(FailureKind::Certificate, reason);
    }
    refusal(FailureKind::Broken, format!("the answer broke off: {root}"))
}

/// native-tls gives OpenSSL's verdict on the certificate only as the last words of its message, in brackets.
fn untrusted(handshake: &native_tls::Error) -> Box<Attempt> {
    let message = handshake.to_string();
    let verdict = message.rsplit_once(" (").map_or(message.as_str(), |(_, verdict)| verdict.trim_end_matches(')'));
    let advice = if ["signed", "issuer", "first certificate"].iter().any(|word| verdict.contains(word)) {
        "to trust a private authority, set SSL_CERT_FILE to a file with its root certificate"
    } else {
        "check the host's name and this machine's clock, or tell the site's owner"
    };
    final_failure(FailureKind::Certificate, format!("its certificate is not trusted ({verdict}); {advice}"))
}

/// The status is the proxy's own, so it is not recorded as the page's.
pub(super) fn refused_by(proxy: &Proxy, status: StatusCode) -> Box<Attempt> {
    let reason = |advice| format!("{proxy} answered HTTP {status}; {advice}");
    match status.as_u16() {
        407 => final_failure(FailureKind::Proxy, reason("check the user and password in that variable")),
        500.. => refusal(FailureKind::Proxy, reason("it cannot reach the host")),
        _ => final_failure(FailureKind::Proxy, reason("have it allow the host, or add that to NO_PROXY")),
    }
}

/// A failure that may pass, and that counts towards giving the host up.
pub(super) fn refusal(kind: FailureKind, reason: String) -> Box<Attempt> {
    Box::new(Attempt { refused: true, ..Attempt::failed(FetchError::new(kind, reason), Retry::Counted) })
}

pub(super) fn unsent(kind: FailureKind, reason: String) -> Box<Attempt> {
    Box::new(Attempt::unsent(FetchError::new(kind, reason)))
}

/// Whether the server is known not to have acted on the request (RFC 9113, section 8.7).
pub(super) fn is_unprocessed(error: &Cause) -> bool {
    let is_turned_back = |error: &h2::Error| {
        let is_retired = error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR);
        error.is_remote() && (is_retired || error.reason() == Some(h2::Reason::REFUSED_STREAM))
    };
    let is_unsent = |error: &hyper::Error| error.is_canceled();
    // Requests that connect at once all wait for the first HTTP/2 connection, which may be spent before their turn. Of the
    // two errors that tell so, hyper-util gives one no type.
    let missed_connection = find::<hyper_util::client::legacy::pool::Error>(error).is_some()
        || chain(error).any(|cause| cause.to_string() == "ALPN upgraded to HTTP/2");
    find(error).is_some_and(is_turned_back) || find(error).is_some_and(is_unsent) || missed_connection
}

/// IIS and Apache do so for Windows logins and for client certificates.
pub(super) fn demands_http1(error: &Cause) -> bool {
    find::<h2::Error>(error).is_some_and(|error| error.reason() == Some(h2::Reason::HTTP_1_1_REQUIRED))
}

/// Our end of the connection, if the error is that it closed before an answer came.
pub(super) fn closed_socket(error: &Cause) -> Option<SocketAddr> {
    let is_closed = find(error).is_some_and(hyper::Error::is_incomplete_message)
        || find(error).is_some_and(h2::Error::is_io)
        || find::<io::Error>(error).is_some();
    let connection = find::<hyper_util::client::legacy::Error>(error).filter(|_| is_closed)?.connect_info()?;
    let mut extras = hyper::http::Extensions::new();
    connection.get_extras(&mut extras);
    extras.get().map(HttpInfo::local_addr)
}

/// Whether the server hung up without ending TLS first.
pub(super) fn lacks_close_notify(error: &Cause) -> bool {
    has_tls_reason(error, &[UNEXPECTED_EOF])
}

fn has_tls_reason(error: &Cause, codes: &[i32]) -> bool {
    find::<ErrorStack>(error).is_some_and(|stack| stack.errors().iter().any(|each| codes.contains(&each.reason_code())))
}

/// The innermost error's words. OpenSSL's come without its source files and line numbers.
fn root_cause(error: &Cause) -> String {
    let tls_reason = find::<ErrorStack>(error).and_then(|stack| stack.errors().iter().find_map(|each| each.reason()));
    tls_reason.map_or_else(|| chain(error).last().unwrap_or(error).to_string(), str::to_owned)
}

fn find<T: Error + 'static>(error: &Cause) -> Option<&T> {
    chain(error).find_map(<Cause>::downcast_ref)
}

/// An `io::Error` leaves what it wraps out of its sources, so that is put back.
fn chain(error: &Cause) -> impl Iterator<Item = &Cause> {
    std::iter::successors(Some(error), |error| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &Cause),
        None => (*error).source(),
    })
}
