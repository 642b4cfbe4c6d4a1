//! The requests that a partial run will send.

use std::collections::{HashMap, HashSet};

use pgtrawl_model::Key;
use pgtrawl_reference::{Exchange, Visited};
use pgtrawl_store::{Run, Store, StoreError};

#[derive(Default)]
pub(super) struct Plan {
    pub(super) keys: HashSet<Key>,
    pub(super) hosts: HashSet<String>,
    /// Each request for a robots.txt, with a host whose rules it leads to, and whether it was unreachable.
    robots: HashMap<(Key, String), bool>,
}

impl Plan {
    pub(super) fn request<'a>(&mut self, exchanges: impl Iterator<Item = &'a Exchange>) {
        for (request, _) in exchanges {
            self.keys.insert(request.key());
            self.hosts.insert(request.host.clone());
        }
    }

    pub(super) fn note_robots(&mut self, visited: &Visited<'_>, retries: bool) {
        let mut redirected_from = None;
        for (request, answer) in visited.asked.iter().filter(|(request, _)| request.is_robots_txt) {
            let host = redirected_from.unwrap_or(request.host.as_str());
            redirected_from = answer.reply.as_ref().and_then(|reply| reply.location.as_ref()).map(|_| host);
            let is_unreachable = answer
                .error
                .as_ref()
                .is_some_and(|error| error.status.is_none_or(|status| status >= 500 || status == 429));
            self.robots.insert((request.key(), host.to_owned()), is_unreachable);
            self.keys.extend((retries && is_unreachable).then(|| request.key()));
        }
    }

    /// A robots.txt is trusted for a day (RFC 9309, section 2.4), and matters only where something is requested.
    pub(super) async fn into_keys(self, store: &Store, base: &Run) -> Result<Vec<Key>, StoreError> {
        let has_lapsed = store.is_older_than_a_day(base.no).await?;
        let is_due = |((_, host), is_unreachable): &((Key, String), bool)| {
            self.hosts.contains(host) && (has_lapsed || *is_unreachable)
        };
        Ok(self
            .robots
            .into_iter()
            .filter(is_due)
            .map(|((key, _), _)| key)
            .chain(self.keys)
            .collect::<HashSet<_>>()
            .into_iter()
            .collect())
    }
}
