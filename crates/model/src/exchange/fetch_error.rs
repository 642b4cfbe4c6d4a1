//! Why a request has no reply of its own.

use serde::{Deserialize, Serialize};

use crate::printable;

/// A request's failure. Programs go by its kind and status, never by the words of its reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FetchError {
    pub kind: FailureKind,
    /// The HTTP status, if an answer came.
    pub status: Option<u16>,
    /// Printable text for a person.
    pub reason: String,
}

/// What went wrong. The names are stored with answers, so they must not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// An error status, of which nothing more is known.
    Status,
    /// The host's name did not resolve, or no connection came about.
    Connect,
    /// The host's certificate is not trusted, or the host did not accept ours.
    Certificate,
    /// The proxy is down or turned the request away, which says nothing of the host.
    Proxy,
    Timeout,
    /// The answer broke off, or is no HTTP.
    Broken,
    /// It is past a limit of size or of requests.
    TooLarge,
    /// Its redirects loop, or lead where they cannot be followed.
    Redirect,
    /// An answer came, but not one that the source can read.
    Unreadable,
    /// It came with status 200, and is nothing but white space.
    Blank,
    /// It tests whether we are a browser.
    BotCheck,
    /// It came with status 200, and asks for a password.
    LoginForm,
    /// Beside last night's answer, it looks like an outage.
    Suspect,
    /// A public seed led to a private address.
    PrivateAddress,
    /// A rule of the run, or robots.txt, forbids it.
    Excluded,
    /// A token, a password or a key is missing, unusable or refused.
    Credentials,
    /// A login could not be done.
    Login,
    /// GitHub wants the token to be authorised for this organisation.
    SamlProtected,
    /// GitHub withholds this repository from everyone.
    RepositoryBlocked,
    /// GitHub's limit that no header announces.
    SecondaryRateLimit,
    Browser,
    Git,
    /// A folder or a file on a worker's disk cannot be read.
    Disk,
    /// Its permissions forbid reading it.
    Permission,
    /// A 401 or 403 that asks us to come back later, and so says nothing of who may read the page.
    Throttled,
    /// It is erased. No failure is reported for that.
    Erased,
    /// No request was made: the host was given up, say, or its robots.txt is unreachable.
    Skipped,
    /// pgtrawl's own trouble, or its machine's.
    Internal,
    /// It was recorded by a release that kept no kind.
    #[default]
    #[serde(other)]
    Unknown,
}

impl FetchError {
    /// A failure without an HTTP status.
    pub fn new(kind: FailureKind, reason: impl AsRef<str>) -> Self {
        Self { kind, status: None, reason: printable(reason.as_ref()) }
    }

    /// A failure with an HTTP status.
    pub fn with_status(kind: FailureKind, status: u16, reason: impl AsRef<str>) -> Self {
        Self { status: Some(status), ..Self::new(kind, reason) }
    }

    /// Whether the host says that the page no longer exists. Any other failure is an outage, and removes nothing.
    pub fn is_gone(&self) -> bool {
        matches!(self.status, Some(404 | 410))
    }
}
