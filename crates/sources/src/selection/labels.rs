//! Decides whose labels a document gets. Labels often say who may read it, so they go by its address, and not by which
//! source happened to find it first.

use std::collections::HashMap;
use std::sync::Arc;

use pgtrawl_model::{Document, Labels, Scope, SourceKind, WebUrl};

use crate::files::unescape;
use crate::scope::bounds::Bounds;
use crate::scope::filter::Filter;
use crate::{Lead, Source};

/// The sources that have labels, and what each claims.
#[derive(Default)]
pub(super) struct Labeller {
    /// By the seed's position.
    claimants: HashMap<usize, Claimant>,
    /// Folders end in a slash. Web addresses have no scheme, since a site is the same over http and https.
    folders: HashMap<String, Vec<usize>>,
    pages: HashMap<String, Vec<usize>>,
}

struct Claimant {
    name: String,
    address: String,
    labels: Labels,
    filter: Arc<Filter>,
    is_signed_in: bool,
}

/// The names of two sources that have different labels, and of which neither has the better claim.
pub(super) struct Dispute<'a>(pub(super) &'a str, pub(super) &'a str);

impl Labeller {
    /// `landing` is where its first page redirects to, if it does.
    pub(super) fn add_source(&mut self, position: usize, source: &Source, landing: Option<&WebUrl>) {
        let Source { seed, profile, filter, .. } = source;
        if seed.text.labels.is_empty() {
            return;
        }
        match WebUrl::parse(&profile.address).ok().filter(|_| profile.gives_web_pages) {
            Some(own) if profile.is_single_page => {
                [Some(&own), landing]
                    .into_iter()
                    .flatten()
                    .for_each(|url| claim(&mut self.pages, page_of(url), position));
            }
            Some(own) => {
                // A line that names a folder keeps it, wherever its first page leads.
                if own.path().ends_with('/') {
                    claim(&mut self.folders, format!("{}{}", own.site(), unescape(own.path())), position);
                }
                let landing = landing.unwrap_or(&own);
                let wider = Bounds::new(Scope::Path, &own, landing);
                for folder in [wider.folder(), Bounds::new(Scope::Path, landing, landing).folder()] {
                    claim(&mut self.folders, format!("{}{}", landing.site(), unescape(folder)), position);
                }
            }
            None if profile.leads_by == Lead::Files => claim(&mut self.folders, profile.address.clone(), position),
            None => {}
        }
        let claimant = Claimant {
            name: seed.name.clone(),
            address: profile.address.clone(),
            labels: seed.text.labels.clone(),
            filter: Arc::clone(filter),
            is_signed_in: profile.is_signed_in,
        };
        self.claimants.insert(position, claimant);
    }

    pub(super) fn is_labelled(&self, position: usize) -> bool {
        self.claimants.contains_key(&position)
    }

    /// `reachers` are the seeds that gave the document, each with the kind of document that it gave.
    pub(super) fn labels_for(
        &self,
        document: &Document,
        reachers: &[(usize, SourceKind)],
    ) -> Result<Option<&Labels>, Dispute<'_>> {
        if self.claimants.is_empty() {
            return Ok(None);
        }
        let counts = |kind: SourceKind| {
            kind == document.source || is_web(kind) && is_web(document.source) && document.source != SourceKind::Sso
        };
        let reachers: Vec<usize> = reachers
            .iter()
            .filter(|(seed, kind)| counts(*kind) && self.is_labelled(*seed))
            .map(|(seed, _)| *seed)
            .collect();
        let claims = self.narrowest_claims(document).unwrap_or_else(|| {
            let narrowness = |seed: &usize| {
                let address = &self.claimants[seed].address;
                if !is_web(document.source) && document.url.starts_with(address.trim_end_matches(".git")) {
                    address.len()
                } else {
                    0
                }
            };
            let most = reachers.iter().map(narrowness).max();
            reachers.iter().copied().filter(|seed| Some(narrowness(seed)) == most).collect()
        });
        self.agreed(&claims).or_else(|dispute| {
            let reached: Vec<usize> = claims.iter().copied().filter(|seed| reachers.contains(seed)).collect();
            self.agreed(&reached)?.map(Some).ok_or(dispute)
        })
    }

    /// The seeds whose claims hold the document most narrowly. None if no claim holds it.
    fn narrowest_claims(&self, document: &Document) -> Option<Vec<usize>> {
        let url = &document.url;
        let page = WebUrl::parse(url).ok().filter(|_| is_web(document.source));
        let path =
            page.as_ref().map_or_else(|| url.clone(), |page| format!("{}{}/", page.site(), unescape(page.path())));
        let may_claim = |seed: &usize| document.source != SourceKind::Sso || self.claimants[seed].is_signed_in;
        let admits = |seed: &usize| self.claimants[seed].filter.admits_either_spelling(url);
        let as_page = page
            .and_then(|page| self.pages.get(&page_of(&page)))
            .map(|seeds| seeds.iter().copied().filter(may_claim).collect());
        let folders = path.rmatch_indices('/').filter_map(|(at, _)| self.folders.get(&path[..=at]));
        let as_folder = folders.map(|seeds| seeds.iter().copied().filter(may_claim).filter(admits).collect());
        as_page.into_iter().chain(as_folder).find(|seeds: &Vec<usize>| !seeds.is_empty())
    }

    fn agreed(&self, seeds: &[usize]) -> Result<Option<&Labels>, Dispute<'_>> {
        let mut claimants: Vec<&Claimant> = seeds.iter().map(|seed| &self.claimants[seed]).collect();
        claimants.sort_by_key(|claimant| &claimant.name);
        let Some(first) = claimants.first() else { return Ok(None) };
        match claimants.iter().find(|other| other.labels != first.labels) {
            Some(other) => Err(Dispute(&first.name, &other.name)),
            None => Ok(Some(&first.labels)),
        }
    }
}

fn claim(claims: &mut HashMap<String, Vec<usize>>, address: String, position: usize) {
    let seeds = claims.entry(address).or_default();
    if seeds.last() != Some(&position) {
        seeds.push(position);
    }
}

fn page_of(url: &WebUrl) -> String {
    format!("{}{}", url.site(), unescape(&url.as_str()[url.origin().len()..]))
}

fn is_web(kind: SourceKind) -> bool {
    matches!(kind, SourceKind::Web | SourceKind::Rendered | SourceKind::Sso)
}
