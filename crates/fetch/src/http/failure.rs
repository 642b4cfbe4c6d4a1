//! What an exchange that broke off means, and whose fault it is.

use std::error::Error;
use std::io;

use hyper::StatusCode;
use openssl::error::ErrorStack;
use pgtrawl_model::{Attempt, FailureKind, FetchError, Retry};
use rustix::io::Errno;

use super::connector::ProxyFailure;
use super::proxy::Proxy;
use super::tls::{TlsError, describe, is_certificate_alert, likely_cause};
use crate::guard::PrivateAddress;
use crate::{final_failure, transient_failure};

type Cause = dyn Error + 'static;

pub(super) fn broken(error: &Cause, proxy: Option<&Proxy>) -> Box<Attempt> {
    let root = match chain(error).last() {
        Some(root) => root.downcast_ref::<ErrorStack>().map_or_else(|| root.to_string(), describe),
        None => String::new(),
    };
    let is_out_of_files = |error: &io::Error| matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE));
    if chain(error).filter_map(<Cause>::downcast_ref).any(is_out_of_files) {
        let reason = "this worker has run out of open files; raise ulimit -n, or lower --concurrency";
        return transient_failure(FailureKind::Internal, reason);
    }
    match (proxy.zip(find(error)), find(error)) {
        (Some((proxy, ProxyFailure::Refused(status))), _) => refused_by(proxy, *status),
        (Some((proxy, ProxyFailure::Unreachable(_))), _) => {
            transient_failure(FailureKind::Proxy, format!("cannot connect through {proxy}: {root}"))
        }
        (_, Some(TlsError::Untrusted(_))) => final_failure(FailureKind::Certificate, root),
        (_, Some(TlsError::Identity(_))) => Attempt::unsent(FetchError::new(FailureKind::Credentials, root)).into(),
        _ if find::<PrivateAddress>(error).is_some() => {
            Attempt::unsent(FetchError::new(FailureKind::PrivateAddress, root)).into()
        }
        _ if chain(error).any(is_certificate_alert) => final_failure(
            FailureKind::Certificate,
            format!("it wants a client certificate that it trusts ({root}); set client-cert in the host's section"),
        ),
        _ => {
            let error = if find(error).is_some_and(hyper_util::client::legacy::Error::is_connect) {
                let hint = find(error).and_then(likely_cause).map(|cause| format!("; {cause}")).unwrap_or_default();
                FetchError::new(FailureKind::Connect, format!("cannot connect: {root}{hint}"))
            } else {
                FetchError::new(FailureKind::Broken, format!("the answer broke off: {root}"))
            };
            Attempt { refused: true, ..Attempt::failed(error, Retry::Counted) }.into()
        }
    }
}

/// The status is the proxy's own, so it is not recorded as the page's.
pub(super) fn refused_by(proxy: &Proxy, status: StatusCode) -> Box<Attempt> {
    let reason = |advice| format!("{proxy} answered HTTP {status}; {advice}");
    match status.as_u16() {
        407 => final_failure(FailureKind::Proxy, reason("check the user and password in that variable")),
        408 | 429 | 500.. => {
            let failure = transient_failure(FailureKind::Proxy, reason("it cannot reach the host"));
            Attempt { refused: true, ..*failure }.into()
        }
        _ => final_failure(FailureKind::Proxy, reason("have it allow the host, or add that to NO_PROXY")),
    }
}

/// Whether the server is known not to have acted on the request (RFC 9113, section 8.7).
pub(super) fn is_unprocessed(error: &Cause) -> bool {
    let is_turned_back = |error: &h2::Error| {
        let is_retired = error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR);
        error.is_remote() && (is_retired || error.reason() == Some(h2::Reason::REFUSED_STREAM))
    };
    find(error).is_some_and(is_turned_back) || find(error).is_some_and(hyper::Error::is_canceled)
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
