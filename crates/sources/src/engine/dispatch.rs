//! Hands each entry to the code that visits it.

use std::sync::Arc;

use pgtrawl_model::{FailureKind, FetchError, Request, Seed, WebUrl, without_secrets};

use crate::engine::step::Role;
use crate::engine::visit::Visitor;
use crate::{Entry, Need, RunContext, Source, Step, Turn, Visit, http::page, kinds, kinds::sitemap, outage::expiry};

impl Source {
    pub fn new(seed: Seed, context: &Arc<RunContext>) -> Arc<Self> {
        let profile = kinds::profile_of(&seed);
        let filter = context.filters.get(&seed.include, &seed.exclude);
        let group = profile.group(&seed).into();
        Arc::new(Self { seed, profile, filter, group, context: Arc::clone(context), admitted: Default::default() })
    }

    /// Begins to understand `entry`.
    pub fn visit(self: &Arc<Self>, entry: Entry) -> Visit {
        Visit::new(Arc::clone(self), entry, |visitor, entry| Box::pin(understand(visitor, entry)))
    }

    /// The step of `entry` without the work, if another seed's visit has given the same. Ask only when the walk passes it.
    /// `position` is this seed's, among all.
    pub fn shared_step(&self, position: usize, entry: &Entry) -> Option<Box<Step>> {
        self.context.overlaps.recall(self, position, entry)
    }

    /// The first request of a visit to `entry`, for a driver that wants to ask early.
    pub fn first_request(self: &Arc<Self>, entry: Entry) -> Option<Request> {
        match self.visit(entry).advance(None) {
            Turn::Needs(Need::Answer(request)) => Some(*request),
            _ => None,
        }
    }
}

async fn understand(mut visitor: Visitor, entry: Entry) -> Step {
    let visit = &mut visitor;
    match (entry.role, entry.url) {
        (Role::Link(descent), Some(url)) => page::linked(visit, &url, descent).await,
        (Role::Listed { hosts, lastmod }, Some(url)) => sitemap::listed(visit, url, &hosts, lastmod.as_deref()).await,
        (role, url) => by_its_kind(visit, Entry { url, role }).await,
    }
    visit.drop_erased();
    expiry::apply(visit);
    let mut step = *visitor.step;
    step.landing = if visitor.is_seed { claimed_landing(&visitor.source, &mut step) } else { None };
    // A ticket's subject or an entry's attribute is published without passing through a converter.
    for (_, stated) in
        step.documents.iter_mut().flat_map(|document| &mut document.metadata).filter(|(key, _)| !key.ends_with("path"))
    {
        *stated = without_secrets(stated).into_owned();
    }
    step.shortfall = step.shortfalls.first().map(|failure| format!("{}: {}", failure.url, failure.reason));
    step.failures.append(&mut step.shortfalls);
    step
}

/// Where a labelled seed redirects to, or did when it last worked. Without that, a wider source would label the pages there.
fn claimed_landing(source: &Source, step: &mut Step) -> Option<WebUrl> {
    let earlier = || source.context.history.landings.get(&source.seed.name).cloned();
    let landing = step.landing.take().or_else(earlier).or(step.dead_end.take());
    landing.filter(|landing| !source.seed.text.labels.is_empty() && landing.as_str() != source.profile.address)
}

async fn by_its_kind(visit: &mut Visitor, entry: Entry) {
    if let Some(work) = kinds::of(&visit.source.seed.target).and_then(|kind| (kind.visit)(visit, entry)) {
        return work.await;
    }
    let name = visit.source.seed.name.clone();
    visit.fail(
        &name,
        &FetchError::new(FailureKind::Internal, "this pgtrawl cannot read the stored source; upgrade it"),
        false,
    );
    visit.fail_seed_on_failure();
}

#[cfg(test)]
pub(crate) mod tests {
    use pgtrawl_model::{FetchKind, Reach, Rules};

    use super::*;

    pub(crate) fn source(line: &str) -> Arc<Source> {
        source_with(line, Reach::Private, Rules::default())
    }

    fn source_with(line: &str, reach: Reach, rules: Rules) -> Arc<Source> {
        let crate::Line { name, target, .. } = crate::parse_line(line).unwrap().unwrap();
        let seed = Seed { depth: 5, max_pages: 100, reach, ..Seed::page(name, target) };
        Source::new(seed, &Arc::new(RunContext::new(rules)))
    }

    #[test]
    fn a_seed_of_an_unknown_kind_fails_alone() {
        let mut seed = source("a.org").seed.clone();
        seed.target.kind = "gopher".to_owned();
        let source = Source::new(seed, &Arc::new(RunContext::new(Rules::default())));
        let Turn::Done(step) = source.visit(Entry::SEED).advance(None) else { panic!("the visit goes on") };
        assert!(step.seed_failure.unwrap().contains("upgrade"));
    }

    #[test]
    fn only_a_private_seed_or_the_operator_opens_private_addresses() {
        let guarded = |reach, allow_private| {
            let source = source_with("http://a.org/", reach, Rules { allow_private, ..Rules::default() });
            ["http://a.org/x", "http://b.org/"]
                .map(|url| source.request(&WebUrl::parse(url).unwrap(), FetchKind::Anonymous).public_only)
        };
        assert_eq!(guarded(Reach::Public, false), [true, true]);
        assert_eq!(guarded(Reach::Unresolved, false), [false, true]);
        assert_eq!(guarded(Reach::Private, false), [false, false]);
        assert_eq!(guarded(Reach::Public, true), [false, false]);
    }
}
