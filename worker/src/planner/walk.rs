//! One seed's frontier: visits finish in any order, and a cursor takes them in the sequential one.
//!
//! ```text
//!   passed | window: released, some of them settled | waiting: admitted, not yet released
//!          ^ cursor
//! ```
//!
//! An entry is released only while the window could not fill the page limit, so the sequential loop would visit it too.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use pgtrawl_model::SeedOutcome;
use pgtrawl_sources::{Admitted, Entry, EntryId, Source, Step, Visit};

use super::findings::Findings;

/// A cursor that has stood this long is stalled by a slow page.
const STALL: Duration = Duration::from_millis(250);
/// A walk with fewer visits in flight is running out of work.
const FEW_VISITS: usize = 64;

/// Why a visit is made.
#[derive(Clone, Copy, Debug)]
pub(super) enum Purpose {
    /// It is this entry of the frontier.
    Entry(usize),
    /// Only to have its page fetched early. Nothing that it finds is admitted.
    Prefetch,
}

/// A visit that has ended.
pub(super) enum Finished {
    Own(Box<Step>),
    /// Another seed's visit has given its step. That is fetched when the cursor comes to it, and most of its links are
    /// admitted.
    Shared(Entry),
}

/// While the cursor is stalled, the links of the pages behind it are fetched ahead.
#[derive(Default)]
struct Prefetch {
    known: Admitted,
    leads: VecDeque<Entry>,
}

pub(super) struct Walk {
    position: usize,
    name: Arc<str>,
    source: Arc<Source>,
    kept: HashSet<EntryId>,
    cursor: usize,
    window: VecDeque<Option<Finished>>,
    waiting: VecDeque<Entry>,
    /// The most documents that the window can give.
    promised: usize,
    in_flight: usize,
    /// When [`Self::prefetch_if_stalled`] first found the cursor where it is.
    stands_since: Option<Instant>,
    prefetch: Option<Box<Prefetch>>,
    outcome: SeedOutcome,
}

impl Walk {
    pub(super) fn new(position: usize, source: Arc<Source>) -> Self {
        Self {
            position,
            name: source.seed().name.as_str().into(),
            source,
            kept: HashSet::default(),
            cursor: 0,
            window: VecDeque::new(),
            waiting: VecDeque::from([Entry::SEED]),
            promised: 0,
            in_flight: 0,
            stands_since: None,
            prefetch: None,
            outcome: SeedOutcome::default(),
        }
    }

    pub(super) fn backlog(&self) -> usize {
        self.waiting.len().min(self.room().saturating_sub(self.promised))
    }

    /// The next visit to begin, if fewer than `most_in_flight` are under way.
    pub(super) fn release(&mut self, most_in_flight: usize, findings: &mut Findings) -> Option<(Purpose, Visit)> {
        if self.in_flight >= most_in_flight || self.promised >= self.room() {
            return None;
        }
        let (purpose, entry) = match self.waiting.pop_front() {
            Some(entry) => {
                self.window.push_back(None);
                self.promised += 1;
                findings.note_visit(entry.id());
                (Purpose::Entry(self.cursor + self.window.len() - 1), entry)
            }
            None => (Purpose::Prefetch, self.prefetch.as_mut()?.leads.pop_front()?),
        };
        self.in_flight += 1;
        Some((purpose, self.source.visit(entry)))
    }

    /// Takes a finished visit, and moves the cursor as far as it can go. True once the walk has ended.
    pub(super) fn settle(&mut self, purpose: Purpose, mut finished: Finished, findings: &mut Findings) -> bool {
        self.in_flight -= 1;
        let spare = self.spare();
        if let Finished::Own(step) = &mut finished {
            drop_admitted(step, &self.source);
            self.prefetch.iter_mut().for_each(|prefetch| prefetch.add_leads(step, spare));
        }
        let Purpose::Entry(number) = purpose else { return false };
        self.promised = self.promised - 1 + finished.most_documents();
        self.window[number - self.cursor] = Some(finished);
        while self.room() > 0
            && let Some(Some(finished)) = self.window.pop_front_if(|finished| finished.is_some())
        {
            self.promised -= finished.most_documents();
            let step = match finished {
                Finished::Own(step) => step,
                Finished::Shared(entry) => {
                    let step = self.source.shared_step(self.position, &entry).expect("it stays for its round");
                    self.outcome.documents += u32::from(step.is_known_document && self.kept.insert(entry.id()));
                    step
                }
            };
            self.pass(step, findings);
        }
        let is_exhausted = self.window.is_empty() && self.waiting.is_empty();
        if is_exhausted || self.room() == 0 {
            self.outcome.limited |= !is_exhausted;
            findings.admission.outcomes.push((self.position, std::mem::take(&mut self.outcome)));
            return true;
        }
        false
    }

    /// Begins prefetching if a slow page has left the walk short of work. True if that gave it something to release.
    pub(super) fn prefetch_if_stalled(&mut self) -> bool {
        let is_starving = self.waiting.is_empty() && self.in_flight < FEW_VISITS.min(self.window.len());
        let has_stood = self.stands_since.get_or_insert_with(Instant::now).elapsed() >= STALL;
        if !is_starving || self.prefetch.is_some() || !has_stood {
            return false;
        }
        let spare = self.spare();
        let prefetch = self.prefetch.insert(Box::default());
        for finished in self.window.iter_mut().flatten() {
            let Finished::Own(step) = finished else { continue };
            drop_admitted(step, &self.source);
            prefetch.add_leads(step, spare);
        }
        !prefetch.leads.is_empty()
    }

    fn pass(&mut self, mut step: Box<Step>, findings: &mut Findings) {
        self.cursor += 1;
        self.stands_since = None;
        self.prefetch = None;
        findings.review.see(&self.source, &mut step);
        self.outcome.failure = self.outcome.failure.take().or(step.seed_failure);
        self.outcome.shortfall = self.outcome.shortfall.take().or(step.shortfall);
        self.outcome.landing = self.outcome.landing.take().or(step.landing);
        findings.admission.failures.extend(step.failures);
        findings.admission.bodies.extend(step.derived);
        for mut document in step.documents {
            if self.room() == 0 {
                self.outcome.limited = true;
            } else if self.kept.insert(EntryId::of(&document.url)) {
                self.outcome.documents += 1;
                // Most documents end up with their seed's labels, and then the judgement has nothing to write.
                document.labels.extend(self.source.seed().text.labels.clone());
                findings.add_document((self.position, &self.name), document);
            }
        }
        let mut admitted = self.source.admitted();
        for entry in step.next {
            if admitted.count() >= self.source.entry_limit() {
                self.outcome.limited |= !admitted.contains(entry.id());
            } else if admitted.insert(entry.id()) {
                findings.note_admitted(entry.id());
                self.waiting.push_back(entry);
            }
        }
    }

    /// Documents that the page limit still allows.
    fn room(&self) -> usize {
        (self.source.seed().max_pages - self.outcome.documents) as usize
    }

    /// How many of those nothing has a claim on yet.
    fn spare(&self) -> usize {
        self.room().saturating_sub(self.promised + self.waiting.len())
    }
}

/// What is admitted stays so. Dropping such links early keeps a long window small.
fn drop_admitted(step: &mut Step, source: &Source) {
    let admitted = source.admitted();
    step.next.retain(|entry| !admitted.contains(entry.id()));
    step.next.shrink_to_fit();
}

impl Finished {
    fn most_documents(&self) -> usize {
        match self {
            Self::Own(step) => step.documents.len(),
            Self::Shared(_) => 1,
        }
    }
}

impl Prefetch {
    fn add_leads(&mut self, step: &Step, most: usize) {
        for entry in &step.next {
            if self.known.count() < most && self.known.insert(entry.id()) {
                self.leads.push_back(entry.clone());
            }
        }
    }
}
