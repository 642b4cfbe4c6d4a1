//! Tells a host that has shut us out from one that merely has a closed area.
//!
//! After several refused pages in a row, a page that the host served earlier in the run is asked for again. Only if
//! that is refused too is the host given up.

use std::collections::{HashMap, HashSet};

use pgtrawl_model::{Request, WebUrl};

const FIRST_STREAK: u32 = 6;
/// Each probe that is served doubles the streak before the next, so a large closed area costs few of them.
const LONGEST_STREAK: u32 = 96;
/// For a host that has served nothing in this run, so that there is nothing to probe with.
const UNPROVEN_STREAK: u32 = 10;
const PROBE: &str = "probe ";

/// Whether `request` is one that a [`RefusalWatch`] asked for.
pub fn is_probe(request: &Request) -> bool {
    request.variant.as_deref().is_some_and(|variant| variant.starts_with(PROBE))
}

/// One attempt that reached the network.
#[derive(Debug)]
pub struct Observation<'a> {
    pub request: &'a Request,
    /// Whether it got a reply of its own.
    pub served: bool,
    /// The reason, if it was turned away.
    pub refusal: Option<&'a str>,
    /// Whether an earlier run got a reply.
    pub served_before: bool,
    /// Whether it was the request's first attempt.
    pub is_first: bool,
    /// Whether it was the last.
    pub is_last: bool,
}

/// What the driver must do.
#[derive(Debug, PartialEq, Eq)]
pub enum Reaction {
    /// Send the host nothing but this request, until it is answered.
    Probe(Box<Request>),
    /// The host works; go on.
    Resume,
    /// Send it nothing more in this run, for this reason.
    GiveUp(String),
}

/// Watches all hosts of one run.
#[derive(Default)]
pub struct RefusalWatch {
    hosts: HashMap<String, Host>,
    probes: u64,
}

#[derive(Default)]
struct Host {
    canary: Option<Request>,
    streak: u32,
    served_probes: u32,
    is_probing: bool,
    is_given_up: bool,
    refused_robots: bool,
    /// The top folders of refused pages that an earlier run got.
    lost_areas: HashSet<String>,
}

impl RefusalWatch {
    /// Numbers its probes from `first_probe`, which must exceed any that the run has used.
    pub fn new(first_probe: u64) -> Self {
        Self { probes: first_probe, ..Self::default() }
    }

    /// For an answer that an earlier planner saw, so that the host can be probed with that page.
    pub fn note_served(&mut self, request: &Request) {
        if request.lane.is_none() && request.variant.is_none() && !request.is_robots_txt {
            self.hosts.entry(request.host.clone()).or_default().canary.get_or_insert_with(|| request.clone());
        }
    }

    pub fn observe(&mut self, seen: &Observation<'_>) -> Option<Reaction> {
        let request = seen.request;
        let host = self.hosts.entry(request.host.clone()).or_default();
        // A lane with cookies or a token has its own account of refusals, since those may be all that is wrong.
        let has_own_account = request.lane.is_some() && request.fetch_kind != pgtrawl_model::FetchKind::Anonymous;
        if host.is_given_up || request.is_repeat || has_own_account || (request.variant.is_some() && !is_probe(request))
        {
            return None;
        }
        let reaction = match seen.refusal {
            Some(_) if is_probe(request) && !seen.is_last => None,
            Some(reason) if is_probe(request) => Some(give_up(request, "even a page that it had served", reason)),
            None if is_probe(request) => {
                (host.is_probing, host.streak, host.served_probes) = (false, 0, host.served_probes + 1);
                Some(Reaction::Resume)
            }
            _ if request.is_robots_txt => {
                host.refused_robots = seen.refusal.is_some();
                None
            }
            Some(reason) => host.refused(seen, reason, &mut self.probes),
            None => {
                (host.streak, host.served_probes) = (0, 0);
                host.lost_areas.clear();
                if seen.served && host.canary.is_none() {
                    host.canary = Some(request.clone());
                }
                None
            }
        };
        host.is_given_up = matches!(reaction, Some(Reaction::GiveUp(_)));
        reaction
    }
}

impl Host {
    fn refused(&mut self, seen: &Observation<'_>, reason: &str, probes: &mut u64) -> Option<Reaction> {
        self.streak += u32::from(seen.is_first);
        let Some(canary) = &self.canary else {
            if seen.served_before && self.lost_areas.len() < 2 {
                self.lost_areas.extend(top_folder(&seen.request.url));
            }
            let is_shut = self.streak >= UNPROVEN_STREAK && (self.refused_robots || self.lost_areas.len() > 1);
            return is_shut.then(|| give_up(seen.request, "every request", reason));
        };
        if self.is_probing || self.streak < (FIRST_STREAK << self.served_probes.min(8)).min(LONGEST_STREAK) {
            return None;
        }
        (self.is_probing, *probes) = (true, *probes + 1);
        let variant = Some(format!("{PROBE}{probes}"));
        Some(Reaction::Probe(Box::new(Request { variant, lastmod: None, lastmod_at: None, ..canary.clone() })))
    }
}

fn give_up(request: &Request, what: &str, reason: &str) -> Reaction {
    Reaction::GiveUp(format!("{} was given up for this run: it refuses {what} ({reason})", request.host))
}

fn top_folder(url: &str) -> Option<String> {
    WebUrl::parse(url).ok()?.path().split('/').nth(1).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::FetchKind;

    use super::*;

    fn page(path: &str) -> Request {
        Request::get(&WebUrl::parse(&format!("http://a.org{path}")).unwrap(), FetchKind::Anonymous)
    }

    fn see(watch: &mut RefusalWatch, request: &Request, served: bool) -> Option<Reaction> {
        let refusal = (!served).then_some("HTTP 403");
        watch.observe(&Observation { request, served, refusal, served_before: true, is_first: true, is_last: true })
    }

    fn refuse_until_reaction(watch: &mut RefusalWatch) -> Option<(u32, Reaction)> {
        (1..200).find_map(|n| Some((n, see(watch, &page(&format!("/closed/{n}")), false)?)))
    }

    #[test]
    fn a_host_is_given_up_only_when_a_page_it_served_is_refused() {
        let mut watch = RefusalWatch::default();
        see(&mut watch, &page("/"), true);
        let Some((6, Reaction::Probe(probe))) = refuse_until_reaction(&mut watch) else { panic!("no probe") };
        assert_eq!((probe.url.as_str(), see(&mut watch, &probe, true)), ("http://a.org/", Some(Reaction::Resume)));
        let Some((12, Reaction::Probe(probe))) = refuse_until_reaction(&mut watch) else { panic!("no probe") };
        assert!(matches!(see(&mut watch, &probe, false), Some(Reaction::GiveUp(_))));
    }

    #[test]
    fn a_list_that_begins_in_a_closed_area_is_not_given_up() {
        assert_eq!(refuse_until_reaction(&mut RefusalWatch::default()), None);
    }

    #[test]
    fn a_host_that_refuses_robots_txt_and_every_page_is_given_up() {
        let mut watch = RefusalWatch::default();
        see(&mut watch, &Request { is_robots_txt: true, ..page("/robots.txt") }, false);
        assert!(matches!(refuse_until_reaction(&mut watch), Some((10, Reaction::GiveUp(_)))));
    }
}
