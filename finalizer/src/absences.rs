//! Says why each document of the last night is missing from tonight's set, and whether an outage could be the reason.

use std::collections::{BTreeMap, HashMap, HashSet};

use pgtrawl_model::{Cause, Document, Media, Removal, Rules, Seed, WebUrl};
use pgtrawl_reference::CrawlResult;
use pgtrawl_sources::{Causes, Lead, PageHeaders, RunContext, Selection, profile_of, read_page, source_name};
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
    ) -> Result<Vec<Absent>, StoreError> {
        let refreshed = &self.run.config.rules.refreshed;
        let decided = self.decided(store, &missing).await?;
        let moves = self.moves(store, &missing, &crawled.selection).await?;
        let kept = if self.run.is_partial { store.kept_documents(self.previous.no).await? } else { Vec::new() };
        let kept: HashSet<String> = kept.into_iter().collect();
        let absent = |Missing { url, seed, .. }: Missing| {
            let (earlier, tonight) = self.seed(seed);
            // That another source stops short of it is not why it went.
            let stops_short = |seen: &Removal| matches!(seen.cause, Cause::Limit | Cause::Excluded | Cause::Unlinked);
            let seen =
                causes.removal_of(&url, &crawled.selection).filter(|seen| tonight.is_some() || !stops_short(seen));
            let removal = match (seen, moves.get(&url)) {
                (Some(seen), _)
                    if matches!(seen.cause, Cause::Moved | Cause::Denied | Cause::Erased | Cause::Duplicate) =>
                {
                    seen
                }
                (_, Some(to)) => Removal { cause: Cause::Moved, evidence: format!("it is now at {to}") },
                (Some(seen), None) => seen,
                (None, None) => unseen(earlier, tonight.map(|(at, _)| crawled.outcomes[at].limited)),
            };
            let may_be_outage = removal.cause.may_be_outage() || causes.is_emptied(&url);
            // A refresh means what it requests, but not the pages that only an erased one linked to.
            let is_orphan = self.previous.is_amended && removal.cause == Cause::Unlinked && !refreshed.contains(&url);
            let standing = if moves.contains_key(&url) || matches!(removal.cause, Cause::Denied | Cause::Erased) {
                Standing::Uncounted
            } else if let Some(standing) = decided.get(&url) {
                *standing
            } else if kept.contains(&url) && !refreshed.contains(&url) {
                Standing::Kept
            } else if may_be_outage && (refreshed.is_empty() || is_orphan) && !profile_of(earlier).believes_removals {
                Standing::Doubtful
            } else {
                Standing::Meant
            };
            Absent { url, source: source_name(earlier), removal, standing }
        };
        Ok(missing.into_iter().map(absent).collect())
    }

    /// The documents that are kept for their source, with the labels that tonight's settings give them, if those have changed.
    pub(crate) async fn relabel(
        &self,
        store: &Store,
        kept: &[String],
        selection: &Selection,
    ) -> Result<Vec<Document>, StoreError> {
        let labelled =
            |seed: &Seed| Some((seed.name.clone(), seed.text.labels.clone())).filter(|(_, labels)| !labels.is_empty());
        let earlier: BTreeMap<_, _> = self.earlier.iter().filter_map(|(seed, _)| labelled(seed)).collect();
        if kept.is_empty() || earlier == self.seeds.values().filter_map(|(_, seed)| labelled(seed)).collect() {
            return Ok(Vec::new());
        }
        let relabel = |mut document: Document| {
            let (earlier, tonight) = self.seed(document.seed);
            document.seed = tonight?.0;
            let mut labels = selection.labels_for(&document)?;
            if !profile_of(earlier).gives_web_pages {
                labels.extend(
                    document.labels.into_iter().filter(|(name, value)| earlier.text.labels.get(name) != Some(value)),
                );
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
    async fn decided(&self, store: &Store, missing: &[Missing]) -> Result<HashMap<String, Standing>, StoreError> {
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
        let decision = |document: &Missing| Some((document.url.clone(), changed.get(&document.seed)?.1));
        Ok(missing
            .iter()
            .filter(|document| !would_be.selection.has_document(&document.url))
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
        for Missing { url, body, content_type, seed, repo_path } in missing {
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

fn finds_the_same(earlier: &Seed, tonight: &Seed) -> bool {
    let rules = |seed: &Seed| {
        let Seed { target, depth, max_pages, include, exclude, render, pages, .. } = seed.clone();
        (target, depth, max_pages, include, exclude, render, pages)
    };
    rules(earlier) == rules(tonight)
}

/// Why a document is missing that tonight's walk never came across. `is_limited` is None if its seed is gone.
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
