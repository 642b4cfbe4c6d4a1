//! All that can speak against tonight's answer for a page, and what follows from each. `docs/reingest.md` has the same table.

use pgtrawl_model::{FailureKind, FetchError};
use serde::{Deserialize, Serialize};

/// What follows for a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It is no document any more.
    Gone,
    /// Its last good copy stands in, for as long as this lasts.
    Outage,
    /// Its last good copy stands in until the grace ends. Then tonight's answer is believed.
    Suspect,
    /// An outage if the whole source refuses. Otherwise the page goes, as [`super::denial`] decides.
    Refused(Refusal),
}

/// How sure it is that we were shut out on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// A second request can confirm it.
    Plain,
    /// Only the grace can.
    Doubtful,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum Evidence {
    #[error("HTTP {0}, but it only says \"not found\"")]
    SaysNotFound(u16),

    #[error("its redirects form a loop or take more than ten hops")]
    RedirectLoop,
    #[error("it now redirects to {0}: {reason}", reason = .1.reason)]
    NewRedirectFails(String, FetchError),
    #[error("HTTP {0}, which is no whole page")]
    PartialAnswer(u16),
    #[error("the page is blank")]
    Blank(u16),
    #[error("a bot check is in the page's place")]
    BotCheck(u16),

    #[error("{}", .error.reason)]
    Refused { error: FetchError, sent_credential: bool },
    #[error("a login form is in the page's place")]
    LoginForm { status: u16, sent_credential: bool },
    #[error("it now redirects to a login at {to}")]
    RedirectToLogin { to: String, sent_credential: bool },

    #[error("it now redirects temporarily out of scope, to {0}")]
    RedirectOutOfScope(String),
    #[error("it was a document, and is now {0}")]
    NoLongerDocument(String),
    #[error("it had text, and now has none or only asks for JavaScript")]
    LostItsText,
    #[error("the file was whole, and is now cut short")]
    FileCutShort,
    #[error("the page was whole, and now ends in the middle of its markup")]
    PageCutShort,
    #[error("it was a file, and is now a short web page")]
    FileBecamePage,
    #[error("{0} pages that were distinct now give one text")]
    OneText(usize),
    #[error("{0} pages now redirect to {1}")]
    OneDestination(usize, String),
    #[error("its own text shrank from {0} to {1} characters")]
    Shrank(u32, u32),
}

impl Evidence {
    pub(crate) fn verdict(&self) -> Verdict {
        use Evidence::*;
        match self {
            SaysNotFound(_) => Verdict::Gone,

            NewRedirectFails(_, error) if is_refusal(error) && error.status == Some(403) => {
                Verdict::Refused(Refusal::Doubtful)
            }
            RedirectLoop | NewRedirectFails(..) | PartialAnswer(_) | Blank(_) | BotCheck(_) => Verdict::Outage,

            Refused { sent_credential: false, .. } => Verdict::Refused(Refusal::Plain),
            Refused { error, .. } if error.status == Some(403) => Verdict::Refused(Refusal::Doubtful),
            LoginForm { sent_credential: false, .. } | RedirectToLogin { sent_credential: false, .. } => {
                Verdict::Refused(Refusal::Doubtful)
            }
            // Our own credential has expired, or our own login has failed.
            Refused { .. } | LoginForm { .. } | RedirectToLogin { .. } => Verdict::Outage,

            RedirectOutOfScope(_)
            | NoLongerDocument(_)
            | LostItsText
            | FileCutShort
            | PageCutShort
            | FileBecamePage => Verdict::Suspect,
            OneText(_) | OneDestination(..) | Shrank(..) => Verdict::Suspect,
        }
    }

    /// The failure that is reported for the page.
    pub(crate) fn error(&self) -> FetchError {
        use Evidence::*;
        let reason = self.to_string();
        match self {
            SaysNotFound(_) => FetchError::with_status(FailureKind::Status, 404, reason),
            RedirectLoop => FetchError::new(FailureKind::Redirect, reason),
            NewRedirectFails(_, error) | Refused { error, .. } => FetchError { reason, ..error.clone() },
            PartialAnswer(status) => FetchError::with_status(FailureKind::Status, *status, reason),
            Blank(status) => FetchError::with_status(FailureKind::Blank, *status, reason),
            BotCheck(status) => FetchError::with_status(FailureKind::BotCheck, *status, reason),
            LoginForm { status, .. } => FetchError::with_status(FailureKind::LoginForm, *status, reason),
            RedirectToLogin { .. } => FetchError::new(FailureKind::LoginForm, reason),
            _ => FetchError::new(FailureKind::Suspect, format!("it is suspect: {reason}")),
        }
    }
}

/// Whether a host or a disk said that we may not read this. A bot check or a plea to wait has a kind of its own.
pub(crate) fn is_refusal(error: &FetchError) -> bool {
    matches!((error.kind, error.status), (FailureKind::Status, Some(401 | 403)) | (FailureKind::Permission, _))
}
