//! Visits a collection's seed: lists it, compares that with its documents so far, and queues the items.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use pgtrawl_model::{FetchError, FetchKind, Recall};

use super::api::Answers;
use super::item::{Task, Work};
use super::{Api, Collection, Configured, Confirmation, Content, Fault, Listed, Listing, Outcome};
use crate::engine::visit::Visitor;
use crate::files::{archive, names_archive};
use crate::{Exclusion, Lead};

/// The URLs of a source's documents so far, each with whether it is restricted.
type Earlier = BTreeMap<String, bool>;

pub(super) async fn survey<C: Collection>(collection: &Configured<C>, visit: &mut Visitor) {
    let mut listing = Listing::new();
    let (earlier, stale_because) = match list_tonight(collection, visit, &mut listing).await {
        Ok(earlier) => (earlier, None),
        Err(fault) => {
            let error = Arc::new(with_advice(collection, visit, fault));
            let earlier = earlier_documents(collection, visit).await;
            listing = stand_in(collection, visit, &listing, &earlier, &error).await;
            let address = visit.source.profile.address.clone();
            visit.fail(&address, &error, !earlier.is_empty());
            visit.fail_seed_on_failure();
            (earlier, Some(error))
        }
    };
    // An account that has lost its rights sees an empty listing, and is refused every item.
    let refuses_all = listing.items.is_empty() && earlier.len() > 1;
    // A listing that stands in says nothing of what it lacks. The finalizer keeps that.
    let vanished = if stale_because.is_none() { listing.lacks(&earlier) } else { BTreeSet::new() };
    for url in vanished {
        match collection.kind.item_at(&url) {
            Some(item) => listing.items.push(Listed { has_vanished: true, ..Listed::new(url, item) }),
            None if C::CONFIRMATION == Confirmation::ListAgain => {
                visit.exclude_file(&url, Exclusion::Gone("its source no longer lists it".to_owned()));
            }
            None => {}
        }
    }
    listing.content.keep(collection, visit, stale_because.as_ref()).await;
    let server = Arc::new(listing.server);
    for listed in listing.items {
        // An include glob may be meant for the item's files, which only its visit finds.
        let is_file = visit.source.profile.leads_by == Lead::Files;
        if visit.excludes_file(&listed.url) {
            visit.exclude_file(&listed.url, Exclusion::Glob);
            continue;
        } else if is_file && !names_archive(&listed.url) && !visit.admits_file(&listed.url) {
            continue;
        }
        let was_document = earlier.contains_key(&listed.url);
        let work = Work::Item { server: Arc::clone(&server), listed, was_document, refuses_all };
        Task::<C>::new(work, stale_because.as_ref()).queue(visit);
    }
}

/// Returns the source's documents so far, where they are needed to confirm a removal.
async fn list_tonight<C: Collection>(
    collection: &Configured<C>,
    visit: &Visitor,
    listing: &mut Listing<C>,
) -> Outcome<Earlier> {
    let api = || Api::new(visit, collection.kind.endpoint(), Answers::Tonight);
    api().prove_identity("before").await?;
    collection.kind.list(&mut api(), listing).await?;
    api().prove_identity("after").await?;
    if C::CONFIRMATION == Confirmation::None {
        return Ok(Earlier::new());
    }
    let earlier = earlier_documents(collection, visit).await;
    let vanished = listing.lacks(&earlier);
    if C::CONFIRMATION == Confirmation::ListAgain && !vanished.is_empty() {
        let mut second = Listing::new();
        let mut api = api();
        api.variant = Some("again".to_owned());
        collection.kind.list(&mut api, &mut second).await?;
        second.retain(|url| vanished.contains(url));
        listing.items.extend(second.items);
        listing.content.documents.extend(second.content.documents);
    }
    Ok(earlier)
}

/// The last good listing, whole: pages shift, so one old page among new ones would leave a gap.
///
/// It brings back nothing that has gone since, and lifts no restriction that a broken listing has shown since.
async fn stand_in<C: Collection>(
    collection: &Configured<C>,
    visit: &Visitor,
    broken: &Listing<C>,
    earlier: &Earlier,
    error: &FetchError,
) -> Listing<C> {
    let mut listing = Listing::new();
    let mut api = Api::new(visit, collection.kind.endpoint(), Answers::StandIn(&error.reason));
    // It fails where no run has listed the source with these settings. Tonight's failure is the one to report.
    let _ = collection.kind.list(&mut api, &mut listing).await;
    let gave_members = |url: &String| {
        let start = format!("{url}{}", archive::SEPARATOR);
        earlier.range(start.clone()..).next().is_some_and(|(member, _)| member.starts_with(&start))
    };
    listing.retain(|url| earlier.contains_key(url) || gave_members(url) || !visit.source.filter.admits(url));
    let items = broken.items.iter().map(|listed| (&listed.url, listed.is_restricted));
    let drafts = broken.content.documents.iter().map(|draft| (&draft.url, draft.is_restricted));
    let known = earlier.iter().map(|(url, is_restricted)| (url, *is_restricted)).chain(items).chain(drafts);
    let restricted: HashSet<&String> = known.filter_map(|(url, is_restricted)| is_restricted.then_some(url)).collect();
    listing.items.iter_mut().for_each(|listed| listed.is_restricted |= restricted.contains(&listed.url));
    listing.content.documents.iter_mut().for_each(|draft| draft.is_restricted |= restricted.contains(&draft.url));
    listing
}

async fn earlier_documents<C: Collection>(collection: &Configured<C>, visit: &Visitor) -> Earlier {
    let mut request = visit.source.request(&collection.kind.endpoint().root, FetchKind::Anonymous);
    request.recall = Some(Recall::Documents(visit.source.seed.name.clone()));
    visit.answer(request).await.reply.as_ref().map(|reply| reply.listed.clone()).unwrap_or_default()
}

/// Servers answer 404 as readily as 401 for what needs an account.
fn with_advice<C: Collection>(collection: &Configured<C>, visit: &Visitor, fault: Fault) -> FetchError {
    let mut error = fault.into_error();
    let endpoint = collection.kind.endpoint();
    let host = endpoint.root.host();
    let has_own_credentials = endpoint.token.is_some() || endpoint.aws_region.is_some();
    let has_section = visit.source.context.rules.hosts.contains_key(host);
    if matches!(error.status, Some(401 | 403 | 404)) && !has_own_credentials && !has_section {
        error.reason += &format!("; if it needs an account, give headers or basic-auth under [hosts.\"{host}\"]");
    }
    error
}

impl<C: Collection> Listing<C> {
    fn new() -> Self {
        Self { server: C::Server::default(), items: Vec::new(), content: Content::default() }
    }

    fn lacks(&self, urls: &Earlier) -> BTreeSet<String> {
        if urls.is_empty() {
            return BTreeSet::new();
        }
        let own: HashSet<&String> = self.items.iter().map(|listed| &listed.url).chain(self.content.urls()).collect();
        urls.keys().filter(|url| !own.contains(url)).cloned().collect()
    }

    fn retain(&mut self, is_wanted: impl Fn(&String) -> bool) {
        self.items.retain(|listed| is_wanted(&listed.url));
        self.content.documents.retain(|draft| is_wanted(&draft.url));
        self.content.files.retain(|file| is_wanted(&file.url));
    }
}
