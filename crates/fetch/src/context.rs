//! What a fetch is given.

use pgtrawl_model::{Reply, Request, RunConfig};

use crate::meter::Meter;

/// One try at a request.
#[derive(Clone, Copy)]
pub struct FetchContext<'a> {
    pub request: &'a Request,
    pub config: &'a RunConfig,
    /// The previous run's reply, if it may be confirmed instead of downloaded again.
    pub prior: Option<&'a Reply>,
    /// Attempts spent before this one.
    pub spent: u8,
    /// Pays for any request after the first.
    pub meter: &'a dyn Meter,
}

impl FetchContext<'_> {
    pub(crate) fn allows_secrets(&self) -> bool {
        self.config.rules.allows_secrets(&self.request.url, &self.request.host)
    }
}

/// Finishes the reason of a failure that may be due to a secret that was held back.
pub(crate) const NOT_IN_CLEAR: &str = "secrets cross plain HTTP only to a host that a source line names with http://";
