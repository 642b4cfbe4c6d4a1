//! What a fetch is given.

use pgtrawl_model::{LastGood, Reply, Request, RunConfig};

use crate::meter::Meter;

/// One try at a request.
#[derive(Clone, Copy)]
pub struct FetchContext<'a> {
    pub request: &'a Request,
    pub config: &'a RunConfig,
    pub last_good: Option<&'a LastGood>,
    /// Attempts spent before this one.
    pub spent: u8,
    /// Pays for any request after the first.
    pub meter: &'a dyn Meter,
}

impl<'a> FetchContext<'a> {
    /// The previous run's reply, if it may be confirmed instead of downloaded again.
    pub(crate) fn prior(&self) -> Option<&'a Reply> {
        self.last_good.filter(|last| last.is_trusted).map(|last| &last.reply)
    }

    /// Whether the last good reply has this header. A reply past `--max-age` counts too, since such headers reveal outages.
    pub(crate) fn had_header(&self, name: &str) -> bool {
        self.last_good.is_some_and(|last| last.reply.header(name).is_some())
    }

    pub(crate) fn allows_secrets(&self) -> bool {
        self.config.rules.allows_secrets(&self.request.url, &self.request.host)
    }
}

/// Finishes the reason of a failure that may be due to a secret that was held back.
pub(crate) const NOT_IN_CLEAR: &str = "secrets cross plain HTTP only to a host that a source line names with http://";
