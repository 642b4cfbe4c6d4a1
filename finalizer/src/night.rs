//! Judges a night's set against the last one: which missing documents go, and which stay while their source is suspect.

use std::collections::{BTreeMap, HashSet};

use pgtrawl_model::{Cause, Clock, History, Removal, Subject};

/// A smaller source is suspect only if it would lose every document, and its host more than one in that way.
const MIN_DOCUMENTS: u64 = 10;

/// A document of the last night that tonight's set lacks.
pub(crate) struct Absent {
    pub(crate) url: String,
    pub(crate) source: String,
    pub(crate) removal: Removal,
    pub(crate) standing: Standing,
}

/// What a document's absence counts towards.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Standing {
    /// An outage may be the reason. It counts towards a suspicion of its source, and towards a hold.
    Doubtful,
    /// The operator changed the source, or somebody committed to it. It counts towards a hold.
    Meant,
    /// It has moved, is denied, or goes by a rule that is new in this release. It counts towards nothing.
    Uncounted,
    /// The last night kept it, and this partial run has learnt nothing new of it.
    Kept,
    /// Its source failed, and what stands in for the source lacks it. It stays for as long as that failure's clock allows.
    Stranded(Box<Clock>),
}

#[derive(Default)]
pub(crate) struct SourceSize {
    pub(crate) host: Option<String>,
    pub(crate) earlier: u64,
    pub(crate) tonight: u64,
}

/// Where a crawl starts. A wider source may have found its pages first, and then they count for that one.
pub(crate) struct Folder {
    pub(crate) source: String,
    pub(crate) host: Option<String>,
    /// The documents below it, whichever source found them.
    pub(crate) tonight: u64,
}

type Suspects = BTreeMap<(Subject, String), Clock>;

pub(crate) struct Night<'a> {
    pub(crate) absent: Vec<Absent>,
    pub(crate) sources: BTreeMap<String, SourceSize>,
    /// By their URLs, which end in a slash.
    pub(crate) folders: BTreeMap<String, Folder>,
    /// The list lines that have newly become malformed, or did so within the grace.
    pub(crate) malformed: Vec<&'a str>,
    pub(crate) history: &'a History,
    pub(crate) grace_ms: u64,
    pub(crate) is_refresh: bool,
}

pub(crate) struct Ruling {
    /// It would remove over half of the corpus, and keeps nothing for a suspicion.
    pub(crate) is_held: bool,
    pub(crate) kept: Vec<String>,
    pub(crate) removals: Vec<(String, Removal)>,
    pub(crate) clocks: Vec<Clock>,
}

impl Ruling {
    fn keep(&mut self, url: String, evidence: String, clock: Clock) {
        self.clocks.push(Clock { subject: Subject::Kept, name: url.clone(), evidence, documents: 1, ..clock });
        self.kept.push(url);
    }
}

impl Night<'_> {
    /// With `believes`, nothing is suspect or held.
    pub(crate) fn judge(mut self, believes: bool) -> Ruling {
        let hold = self.hold().filter(|_| !believes);
        // Even with no grace, a run is held once.
        let is_held =
            hold.as_ref().is_some_and(|hold| !hold.is_believed || self.history.get(Subject::Hold, "").is_none());
        let mut suspects = if believes || self.grace_ms == 0 { Suspects::new() } else { self.suspects() };
        let line = suspects.iter().find(|((subject, _), clock)| *subject == Subject::Line && !clock.is_believed);
        let line = line.map(|(key, _)| key.clone());
        let mut ruling = Ruling { is_held, kept: Vec::new(), removals: Vec::new(), clocks: Vec::from_iter(hold) };
        for absent in self.absent {
            let key = match (absent.removal.cause, absent.standing) {
                (_, Standing::Stranded(failure)) => {
                    let evidence = format!("{} has failed: {}", absent.source, failure.evidence);
                    ruling.keep(absent.url, evidence, *failure);
                    continue;
                }
                (Cause::Unlisted, _) => line.clone(),
                (_, Standing::Doubtful | Standing::Kept) => Some((Subject::Source, absent.source)),
                (_, Standing::Meant | Standing::Uncounted) => None,
            };
            match key.and_then(|key| suspects.get_mut(&key)).filter(|clock| !clock.is_believed && !is_held) {
                Some(clock) => {
                    clock.documents += 1;
                    let evidence =
                        format!("{}, but {} is suspect: {}", absent.removal.evidence, clock.name, clock.evidence);
                    ruling.keep(absent.url, evidence, clock.clone());
                }
                None => ruling.removals.push((absent.url, absent.removal)),
            }
        }
        ruling.clocks.extend(suspects.into_values());
        ruling
    }

    /// The clock of a run that would remove over half of the corpus.
    fn hold(&self) -> Option<Clock> {
        let corpus: u64 = self.sources.values().map(|size| size.earlier).sum();
        let removed =
            self.absent.iter().filter(|absent| matches!(absent.standing, Standing::Doubtful | Standing::Meant)).count();
        let evidence = format!("it would remove {removed} of {corpus} documents");
        (removed as u64 * 2 > corpus).then(|| self.history.suspicion(Subject::Hold, "", &evidence, self.grace_ms))
    }

    /// The sources that have collapsed by themselves, and then the crawls that have done so within a wider source.
    fn suspects(&mut self) -> Suspects {
        let mut suspects = self.own_suspects();
        self.absent.sort_by(|a, b| a.url.cmp(&b.url));
        for (url, folder) in &self.folders {
            let is_unprotected = |absent: &Absent| {
                matches!(absent.standing, Standing::Doubtful | Standing::Kept)
                    && (absent.source == folder.source
                        || !suspects.contains_key(&(Subject::Source, absent.source.clone())))
            };
            let below = self.absent.partition_point(|absent| absent.url < *url)..self.absent.len();
            let below = below.take_while(|at| self.absent[*at].url.starts_with(url));
            let lost: Vec<usize> = below.filter(|at| is_unprotected(&self.absent[*at])).collect();
            if let Some(clock) = self.collapse_of(folder, &Vec::from_iter(lost.iter().map(|at| &self.absent[*at]))) {
                suspects.entry((Subject::Source, folder.source.clone())).or_insert(clock);
                lost.into_iter().for_each(|at| self.absent[at].source.clone_from(&folder.source));
            }
        }
        suspects
    }

    /// The suspicion against a crawl whose folder has `lost` documents that count for other sources.
    fn collapse_of(&self, Folder { source, host, tonight }: &Folder, lost: &[&Absent]) -> Option<Clock> {
        if lost.iter().all(|absent| absent.source == *source) {
            return None;
        } else if let Some(clock) = self.history.get(Subject::Source, source)
            && lost.iter().any(|absent| absent.standing == Standing::Kept)
        {
            return Some(Clock { documents: 0, ..clock.clone() });
        }
        let earlier = lost.len() as u64 + tonight;
        let has_collapsed = tonight * 2 < earlier && (earlier >= MIN_DOCUMENTS || *tonight == 0 && earlier > 1);
        let clock = || self.history.suspicion(Subject::Source, source, &fall(earlier, *tonight, lost), self.grace_ms);
        has_collapsed.then(|| Clock { host: host.clone(), ..clock() })
    }

    fn own_suspects(&self) -> Suspects {
        let mut by_source = BTreeMap::<&str, Vec<&Absent>>::new();
        self.absent.iter().for_each(|absent| by_source.entry(&absent.source).or_default().push(absent));
        let keeps = |source: &str| {
            by_source.get(source).is_some_and(|absent| absent.iter().any(|absent| absent.standing == Standing::Kept))
        };
        let carried = self.history.all(Subject::Source).filter(|clock| self.is_refresh || keeps(&clock.name));
        let carried = carried.map(|clock| Clock { documents: 0, ..clock.clone() });
        let lost_of = |source: &str| -> Vec<&Absent> {
            let absent = by_source.get(source).into_iter().flatten().copied();
            absent.filter(|absent| absent.standing == Standing::Doubtful).collect()
        };
        let mut wiped_out = BTreeMap::<&str, u64>::new();
        for (name, size) in &self.sources {
            if let Some(host) = size.host.as_ref().filter(|_| lost_of(name).len() as u64 == size.earlier) {
                *wiped_out.entry(host).or_default() += size.earlier;
            }
        }
        let sources = by_source.iter().filter_map(|(name, absent)| {
            let lost = lost_of(name);
            let lost_count = lost.len() as u64;
            let others = absent.len() as u64 - lost_count;
            let size = self.sources.get(*name)?;
            let lost_on_host = size.host.as_deref().and_then(|host| wiped_out.get(host)).unwrap_or(&lost_count);
            if size.earlier < MIN_DOCUMENTS && (lost_count + others < size.earlier || *lost_on_host < 2) {
                return None;
            }
            // New documents make up for lost ones, as when a site changes all its addresses.
            let left = (size.earlier - lost_count).max(size.tonight + others);
            let clock =
                || self.history.suspicion(Subject::Source, name, &fall(size.earlier, left, &lost), self.grace_ms);
            (left * 2 < size.earlier).then(|| Clock { host: size.host.clone(), ..clock() })
        });
        let malformed = "it has become malformed, so no document goes for being unlisted";
        let lines =
            self.malformed.iter().map(|line| self.history.suspicion(Subject::Line, line, malformed, self.grace_ms));
        sources.chain(carried).chain(lines).map(|clock| ((clock.subject, clock.name.clone()), clock)).collect()
    }
}

/// The evidence against a source that has collapsed.
fn fall(earlier: u64, left: u64, lost: &[&Absent]) -> String {
    let kinds: HashSet<String> = lost.iter().map(|absent| absent.removal.cause.to_string()).collect();
    let count = |kind: &String| lost.iter().filter(|absent| absent.removal.cause.to_string() == *kind).count();
    let mut counts: Vec<String> = kinds.iter().map(|kind| format!("{} {kind}", count(kind))).collect();
    counts.sort();
    format!("it would fall from {earlier} to {left} documents ({})", counts.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of a source's 20 documents are kept, and whether the run is held, beside a steady source.
    fn ruling(lost: usize, cause: Cause, tonight: u64, steady: u64) -> (usize, bool) {
        let removal = Removal { cause, evidence: String::new() };
        let standing = if cause.may_be_outage() { Standing::Doubtful } else { Standing::Meant };
        let absent = |n| Absent {
            url: format!("/{n}"),
            source: "a".into(),
            removal: removal.clone(),
            standing: standing.clone(),
        };
        let size = |earlier, tonight| SourceSize { host: None, earlier, tonight };
        let sources = [("a".into(), size(20, tonight)), ("b".into(), size(steady, steady))].into();
        let night = Night {
            absent: (0..lost).map(absent).collect(),
            sources,
            folders: BTreeMap::new(),
            malformed: vec![],
            history: &History::default(),
            grace_ms: 1,
            is_refresh: false,
        };
        let Ruling { kept, is_held, .. } = night.judge(false);
        (kept.len(), is_held)
    }

    #[test]
    fn a_source_is_suspect_only_if_it_falls_by_over_half_for_a_cause_that_an_outage_has() {
        assert_eq!(ruling(10, Cause::Gone, 10, 50), (0, false));
        assert_eq!(ruling(11, Cause::Gone, 9, 50), (11, false));
        assert_eq!(ruling(20, Cause::Excluded, 0, 50), (0, false));
        assert_eq!(ruling(20, Cause::Unlinked, 20, 50), (0, false), "its pages have new addresses");
    }

    #[test]
    fn a_run_that_would_remove_over_half_of_the_corpus_is_held_and_keeps_nothing() {
        assert_eq!(ruling(20, Cause::Gone, 0, 19), (0, true));
        assert_eq!(ruling(20, Cause::Gone, 0, 20), (20, false));
    }
}
