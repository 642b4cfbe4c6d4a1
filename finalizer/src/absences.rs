//! Says why each document of the last night is missing from tonight's set, and whether an outage could be the reason.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use pgtrawl_model::{Cause, Clock, Document, History, Media, Removal, Rules, Seed, Subject, WebUrl};
use pgtrawl_reference::CrawlResult;
use pgtrawl_sources::{
    Causes, Exclusion, Lead, PageHeaders, RunContext, Selection, Source, profile_of, read_page, source_name,
};
use pgtrawl_store::{Missing, Recording, Run, RunNo, Store, StoreError};

use crate::night::{Absent, Standing};
use crate::replay::Replay;

/// Both runs, with their seeds.
pub(crate) struct Nights<'a> {
    run: &'a Run,
    pub(crate) previous: Run,
    /// By position, each with its number of documents.
    pub(crate) earlier: Vec<(Seed, u64)>,
    /// By name, each with its position.
    seeds: HashMap<&'a str, (usize, &'a Seed)>,
}

impl<'a> Nights<'a> {
    pub(crate) async fn load(
        store: &Store,
        run: &'a Run,
        previous: RunNo,
        seeds: &'a [Seed],
    ) -> Result<Self, StoreError> {
        let seeds = seeds.iter().enumerate().map(|(at, seed)| (&*seed.name, (at, seed))).collect();
        Ok(Self { run, previous: store.run(previous).await?, earlier: store.seed_sizes(previous).await?, seeds })
    }

    pub(crate) async fn absences(
        &self,
        store: &Store,
        missing: Vec<Missing>,
        crawled: &CrawlResult,
        causes: &Causes,
        history: &History,
    ) -> Result<Vec<Absent>, StoreError> {
        let kept = store.kept_documents(self.previous.no).await?;
        let decided = self.decided(store, &missing, &kept).await?;
        let moves = self.moves(store, &missing, &crawled.selection).await?;
        let context = Arc::new(RunContext::new(self.run.config.rules.clone()));
        let positions: HashSet<usize> = missing.iter().map(|document| document.seed).collect();
        let source = |position| Some((position, Source::new(self.seed(position).1?.1.clone(), &context)));
        let sources = positions.into_iter().filter_map(source).collect();
        let inquiry = Inquiry { nights: self, crawled, causes, history, kept, decided, moves, sources };
        Ok(missing.into_iter().map(|document| inquiry.absent(document)).collect())
    }

    /// The documents that are kept for their source, with the labels that tonight's settings give them, if those have changed.
    pub(crate) async fn relabel(
        &self,
        store: &Store,
        kept: &[String],
        selection: &Selection,
    ) -> Result<Vec<Document>, StoreError> {
        let labelled = |seed: &Seed| {
            let labels = (seed.text.labels.clone(), profile_of(seed).restricted_labels);
            let claim = (seed.depth == 1, seed.include.clone(), seed.exclude.clone());
            (labels != Default::default()).then(|| (seed.name.clone(), (labels, claim)))
        };
        let earlier: BTreeMap<_, _> = self.earlier.iter().filter_map(|(seed, _)| labelled(seed)).collect();
        if kept.is_empty() || earlier == self.seeds.values().filter_map(|(_, seed)| labelled(seed)).collect() {
            return Ok(Vec::new());
        }
        let relabel = |mut document: Document| {
            let (position, tonight) = self.seed(document.seed).1?;
            document.seed = position;
            let mut labels = selection.labels_for(&document)?;
            if document.metadata.contains_key(Document::RESTRICTED) {
                labels.extend(profile_of(tonight).restricted_labels?);
            }
            Some(Document { labels, ..document })
        };
        Ok(store.documents_at(self.previous.no, kept).await?.into_iter().filter_map(relabel).collect())
    }

    fn seed(&self, earlier: usize) -> (&Seed, Option<(usize, &'a Seed)>) {
        let earlier = &self.earlier[earlier].0;
        (earlier, self.seeds.get(&*earlier.name).copied())
    }

    /// The missing documents that last night's answers do not give under tonight's rules: their loss is no outage.
    ///
    /// What last night `kept` is not among them, since its answers did not give that under its own rules either.
    async fn decided(
        &self,
        store: &Store,
        missing: &[Missing],
        kept: &HashMap<String, bool>,
    ) -> Result<HashMap<String, Standing>, StoreError> {
        let rules = &self.run.config.rules;
        let mut changed = BTreeMap::new();
        for position in missing.iter().map(|document| document.seed).collect::<HashSet<_>>() {
            let (earlier, Some((_, tonight))) = self.seed(position) else { continue };
            let is_edited = !finds_the_same(earlier, tonight) || self.previous.config.rules.hosts != rules.hosts;
            // A rule that a new release corrects must not hold the run.
            if is_edited || self.previous.is_of_other_release {
                let standing = if is_edited { Standing::Meant } else { Standing::Uncounted };
                changed
                    .insert(position, (Seed { reach: earlier.reach, max_stale_ms: None, ..tonight.clone() }, standing));
            }
        }
        let allow_private = self.previous.config.rules.allow_private;
        let context = RunContext::new(Rules { grace_ms: 0, allow_private, ..rules.clone() });
        let seeds: Vec<Seed> = changed.values().map(|(seed, _)| seed.clone()).collect();
        let would_be =
            Replay::new(store, Recording::published(self.previous.no)).walk(&seeds, context, &mut |_| {}).await?;
        let decision = |document: &Missing| Some((document.url.clone(), changed.get(&document.seed)?.1.clone()));
        Ok(missing
            .iter()
            .filter(|document| !would_be.selection.has_document(&document.url) && !kept.contains_key(&document.url))
            .filter_map(decision)
            .collect())
    }

    /// For each missing document whose bytes, text or file in a repository is added under another URL: that URL.
    async fn moves(
        &self,
        store: &Store,
        missing: &[Missing],
        selection: &Selection,
    ) -> Result<HashMap<String, String>, StoreError> {
        let added = store.added_urls(self.run).await?;
        let added: Vec<&Document> =
            added.iter().filter(|url| selection.has_document(url)).filter_map(|url| selection.found(url)).collect();
        let by_bytes: HashMap<_, _> = added.iter().map(|new| (new.body.sha256, &new.url)).collect();
        let by_path: HashMap<_, _> =
            added.iter().filter_map(|new| Some(((new.seed, new.metadata.get("repo_path")?), &new.url))).collect();
        let by_text: HashMap<_, _> =
            added.iter().filter_map(|new| Some((selection.own_text_of(&new.url)?, &new.url))).collect();
        let mut moves = HashMap::new();
        for Missing { url, body, content_type, seed, repo_path, .. } in missing {
            let in_repository = || by_path.get(&(self.seed(*seed).1?.0, repo_path.as_ref()?));
            let mut to = by_bytes.get(&body.sha256).or_else(in_repository);
            if let Ok(page) = WebUrl::parse(url)
                && to.is_none()
                && !by_text.is_empty()
                && Media::of(content_type) == Media::Html
            {
                to = by_text.get(
                    &read_page(&page, content_type, &store.body(*body).await?, &PageHeaders::default())
                        .reading
                        .own_text,
                );
            }
            moves.extend(to.map(|to| (url.clone(), (*to).clone())));
        }
        Ok(moves)
    }
}

/// All that is known of the missing documents together.
struct Inquiry<'a> {
    nights: &'a Nights<'a>,
    crawled: &'a CrawlResult,
    causes: &'a Causes,
    history: &'a History,
    /// What the last night kept.
    kept: HashMap<String, bool>,
    decided: HashMap<String, Standing>,
    moves: HashMap<String, String>,
    /// Tonight's, by the last night's position.
    sources: HashMap<usize, Arc<Source>>,
}

impl Inquiry<'_> {
    fn absent(&self, Missing { url, seed, is_restricted, .. }: Missing) -> Absent {
        let (earlier, tonight) = self.nights.seed(seed);
        let removal = self.removal(&url, earlier, tonight.map(|(at, _)| self.crawled.outcomes[at].limited));
        let is_unfound = tonight.is_some() && self.crawled.selection.found(&url).is_none();
        let is_doubtful = removal.cause.may_be_outage() || is_unfound && self.causes.may_be_accident(&url);
        let source = self.sources.get(&seed).filter(|_| is_doubtful);
        let failure = source.and_then(|source| failure_of(source, self.crawled));
        let ruling = source.and_then(|source| ruled_out(source, &url, is_restricted, failure, self.history));
        let may_be_outage = is_doubtful && ruling.is_none();
        let removal = ruling.unwrap_or(removal);
        let run = self.nights.run;
        let standing = if self.moves.contains_key(&url) || matches!(removal.cause, Cause::Denied | Cause::Erased) {
            Standing::Uncounted
        } else if let Some(failure) = failure.filter(|_| may_be_outage) {
            Standing::Stranded(Box::new(failure.clone()))
        } else if let Some(standing) = self.decided.get(&url) {
            standing.clone()
        } else if run.is_partial && self.kept.get(&url) == Some(&true) && !run.config.rules.refreshed.contains(&url) {
            Standing::Kept
        } else if may_be_outage
            && !self.is_meant_by_refresh(&url, earlier, removal.cause)
            && !profile_of(earlier).believes_removals
        {
            Standing::Doubtful
        } else {
            Standing::Meant
        };
        Absent { url, source: source_name(earlier), removal, standing }
    }

    /// `is_limited` is None if its seed is gone.
    fn removal(&self, url: &str, seed: &Seed, is_limited: Option<bool>) -> Removal {
        let mut archives = url.match_indices("!/").filter_map(|(at, _)| self.crawled.selection.omission_of(&url[..at]));
        if let Some(denied) = archives.find(|archive| archive.cause == Cause::Denied) {
            return denied.into();
        }
        // That another source stops short of it is not why it went, and nor is a link that its own never followed.
        let is_beside_the_point = |seen: &Removal| match is_limited {
            None => matches!(seen.cause, Cause::Limit | Cause::Excluded | Cause::Unlinked),
            Some(is_limited) => seen.cause == Cause::Limit && seed.depth == 1 && !is_limited,
        };
        let seen = self.causes.removal_of(url, &self.crawled.selection).filter(|seen| !is_beside_the_point(seen));
        match (seen, self.moves.get(url)) {
            (Some(seen), _)
                if matches!(seen.cause, Cause::Moved | Cause::Denied | Cause::Erased | Cause::Duplicate) =>
            {
                seen
            }
            (_, Some(to)) => Removal { cause: Cause::Moved, evidence: format!("it is now at {to}") },
            (Some(seen), None) => seen,
            (None, None) => unseen(seed, is_limited),
        }
    }

    fn is_meant_by_refresh(&self, url: &str, seed: &Seed, cause: Cause) -> bool {
        let refreshed = &self.nights.run.config.rules.refreshed;
        if profile_of(seed).gives_web_pages {
            // Not the pages that only an erased one linked to.
            let is_orphan = self.nights.previous.is_amended && cause == Cause::Unlinked;
            refreshed.contains(url) || !refreshed.is_empty() && !is_orphan
        } else {
            // A whole listing is read for one document, so its collapse is as suspect as on any night, but only once.
            refreshed.contains(url) && self.history.get(Subject::Source, &source_name(seed)).is_some()
        }
    }
}

/// The failure of a source that lists its documents itself. A web page's absence shows in answers of its own.
fn failure_of<'c>(source: &Source, crawled: &'c CrawlResult) -> Option<&'c Clock> {
    let profile = source.profile();
    crawled.clocks.get(&profile.address).filter(|clock| clock.suspect_since.is_none() && !profile.gives_web_pages)
}

/// What tonight's settings say against a document that might otherwise be kept.
fn ruled_out(
    source: &Source,
    url: &str,
    is_restricted: bool,
    failure: Option<&Clock>,
    history: &History,
) -> Option<Removal> {
    let expired = failure.filter(|clock| clock.until.is_some_and(|until| history.has_passed(until)));
    let rule = if is_restricted && source.profile().restricted_labels.is_none() {
        Exclusion::Restricted
    } else if !source.admits(url) && url != source.profile().address {
        Exclusion::Glob
    } else {
        Exclusion::Expired(expired?.evidence.clone())
    };
    Some(Removal { cause: rule.cause(), evidence: rule.to_string() })
}

fn finds_the_same(earlier: &Seed, tonight: &Seed) -> bool {
    let rules = |seed: &Seed| {
        let Seed { target, depth, max_pages, include, exclude, render, pages, .. } = seed.clone();
        (target, depth, max_pages, include, exclude, render, pages)
    };
    rules(earlier) == rules(tonight)
}

/// Why a document is missing that tonight's walk never came across.
fn unseen(seed: &Seed, is_limited: Option<bool>) -> Removal {
    let (cause, evidence) = match is_limited {
        None => (Cause::Unlisted, format!("{} is no longer among the sources", seed.name)),
        Some(true) => (Cause::Limit, "its seed reached the page limit first".to_owned()),
        Some(false) if profile_of(seed).leads_by == Lead::Files => {
            (Cause::Gone, format!("{} no longer has it", seed.name))
        }
        Some(false) => (Cause::Unlinked, format!("nothing of {} leads to it any more", seed.name)),
    };
    Removal { cause, evidence }
}
