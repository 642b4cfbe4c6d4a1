//! Reads a logbook's list pages.

use std::collections::BTreeSet;

use memchr::memmem;
use pgtrawl_model::{FetchKind, WebUrl};

use super::address;
use crate::Exclusion;
use crate::engine::visit::Visitor;
use crate::http::follow::{Landing, Miss, Route, fail_seed, read};

/// Lifts `Last default`, under which a list shows only the last days and does not say so.
const ALL_DAYS: &str = "?last=0";

/// The entries found so far, and the list page that their addresses are relative to.
pub(super) struct Index {
    pub(super) page: WebUrl,
    pub(super) ids: BTreeSet<u64>,
}

impl Index {
    pub(super) async fn of(visit: &mut Visitor, logbook: &WebUrl) -> Self {
        let new = || Self { page: logbook.clone(), ids: BTreeSet::new() };
        // The bare pages serve where robots.txt or a proxy allows no query, and are all that reader 0 recorded.
        let queries: &[&str] = &[ALL_DAYS, ""];
        let mut index = new();
        let mut miss = None;
        for query in queries {
            visit.step.failures.clear();
            miss = index.read(visit, logbook, query, None).await.err();
            if !matches!(miss, Some(Miss::Excluded(Exclusion::Robots))) && !index.is_gone(visit) {
                break;
            }
        }
        fail_seed(visit, logbook, miss);
        if let Some(reason) = visit.step.seed_failure.clone().filter(|_| !index.is_gone(visit)) {
            // New entries shift all pages, so one old page among new ones would leave a gap. The whole old list stands in.
            let failures = std::mem::take(&mut visit.step.failures);
            for query in queries {
                let mut earlier = new();
                let _ = earlier.read(visit, logbook, query, Some(&reason)).await;
                index.ids.append(&mut earlier.ids);
            }
            visit.step.failures = failures;
        }
        index
    }

    fn is_gone(&self, visit: &Visitor) -> bool {
        self.ids.is_empty() && visit.step.failures.iter().any(|failure| matches!(failure.status, Some(404 | 410)))
    }

    /// Reads from `page1` on. Past the last page the server shows the first again, which adds no entry.
    async fn read(
        &mut self,
        visit: &mut Visitor,
        logbook: &WebUrl,
        query: &str,
        fallback_reason: Option<&str>,
    ) -> Result<(), Miss> {
        let may_hop = |to: &WebUrl| if address::is_command(to) { Err(Exclusion::Action) } else { Ok(()) };
        let route = Route { may_hop: &may_hop, fallback_reason, ..Route::open(FetchKind::Anonymous) };
        let mut is_promised = true;
        for number in 1_u64.. {
            let Ok(url) = logbook.join(&format!("page{number}{query}")) else { break };
            let parse = |landing: &Landing, body: Vec<u8>| {
                let links = landing.reply.links.unpack();
                let ids: BTreeSet<u64> =
                    links.iter().filter_map(|link| address::entry_id(&landing.url, link)).collect();
                if ids.is_empty() && is_promised && !(number == 1 && is_empty_list(&body)) {
                    return Err("it lists no entries; check that it is a logbook that needs no login".to_owned());
                }
                let next = format!("page{}", number + 1);
                Ok((ids, links.iter().any(|link| address::within(&landing.url, link) == Some(&next))))
            };
            let (landed, (ids, links_on)) = read(visit, &url, route, parse).await?;
            // Earlier entries may have linked to all of this page's.
            let goes_on = links_on && number <= self.ids.len() as u64;
            if ids.is_subset(&self.ids) && !goes_on {
                break;
            }
            let is_newest_first = ids.last() < self.ids.first();
            (self.page, is_promised) = (landed, links_on);
            self.ids.extend(ids);
            let source = &visit.source;
            let is_enough =
                is_newest_first && source.filter.is_empty() && self.ids.len() > source.seed.max_pages as usize;
            if is_enough || self.ids.len() >= source.entry_limit() {
                break;
            }
        }
        Ok(())
    }
}

/// The list's table with a notice, in any language. An error or a login has no such table.
fn is_empty_list(html: &[u8]) -> bool {
    ["listframe", "errormsg"].iter().all(|class| memmem::find(html, class.as_bytes()).is_some())
}
