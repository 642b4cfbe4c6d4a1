//! What every visit of a seed can read.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pgtrawl_model::{Erasures, FetchKind, HeaderValue, History, HostRules, Reach, Request, Rules, Scope, Seed, WebUrl};

use crate::engine::admitted::Admitted;
use crate::engine::overlap::Overlaps;
use crate::files::unescape;
use crate::http::robots::memo::RobotsMemo;
use crate::kinds::profile::{Lead, Profile};
use crate::outage::review::{Bodies, MAX_ROUNDS, Review, Suspects};
use crate::scope::bounds::Bounds;
use crate::scope::filter::{Filter, Filters};

/// What the seeds of one run have in common.
#[derive(Clone, Default)]
pub struct RunContext {
    pub(crate) rules: Rules,
    pub(crate) history: Arc<History>,
    pub(crate) erasures: Arc<Erasures>,
    pub(crate) robots: Arc<RobotsMemo>,
    pub(crate) filters: Arc<Filters>,
    pub(crate) overlaps: Arc<Overlaps>,
    traced: Arc<HashSet<String>>,
    /// The same by their spelling without escapes, in which a folder is a prefix of its files.
    traced_files: Arc<BTreeMap<String, String>>,
    pub(crate) notes_omissions: bool,
    pub(crate) suspects: Suspects,
    round: u32,
}

impl RunContext {
    /// For a run with these rules, and no past.
    pub fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Steps will hold what rules leave out. The fleet has no use for that.
    pub fn noting_omissions(self) -> Self {
        Self { notes_omissions: true, ..self }
    }

    pub fn with_history(self, history: History) -> Self {
        Self { history: Arc::new(history), ..self }
    }

    pub fn with_erasures(self, erasures: Erasures) -> Self {
        Self { erasures: Arc::new(erasures), ..self }
    }

    /// Steps will hold notes on what becomes of these URLs.
    pub fn tracing(self, urls: HashSet<String>) -> Self {
        let files = urls.iter().map(|url| (unescape(url).into_owned(), url.clone())).collect();
        Self { traced: Arc::new(urls), traced_files: Arc::new(files), overlaps: Arc::default(), ..self }
    }

    /// For the last round alone, of a walk whose review has found these.
    pub fn in_last_round(self, suspects: Suspects) -> Self {
        Self { suspects, round: MAX_ROUNDS - 1, ..self }
    }

    pub fn suspects(&self) -> &Suspects {
        &self.suspects
    }

    /// How often the seeds have been walked before.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// The context in which to walk the seeds again, if the review of this round finds new suspects.
    pub async fn next_round<B: Bodies>(&self, review: &Review, bodies: &mut B) -> Result<Option<Self>, B::Error> {
        let mut next = Self { round: self.round + 1, overlaps: Arc::default(), ..self.clone() };
        if next.round < MAX_ROUNDS {
            review.find_suspects(&mut next.suspects, bodies).await?;
        }
        Ok((next.suspects.len() > self.suspects.len()).then_some(next))
    }

    pub(crate) fn is_tracing(&self) -> bool {
        !self.traced.is_empty()
    }

    /// The traced URLs that are `url`, or lie under it.
    pub(crate) fn traced_under(&self, url: &str) -> Vec<String> {
        let root = unescape(url).trim_end_matches('/').to_owned();
        let below = self.traced_files.range(format!("{root}/")..format!("{root}0")).map(|(_, url)| url);
        self.traced_files.get(&root).into_iter().chain(below).cloned().collect()
    }

    pub(crate) fn traces(&self, url: &str) -> bool {
        self.is_tracing() && self.traced.contains(url)
    }
}

/// A seed, ready to be walked once.
pub struct Source {
    pub(crate) seed: Seed,
    pub(crate) profile: Profile,
    pub(crate) filter: Arc<Filter>,
    /// See [`crate::source_name`].
    pub(crate) group: Arc<str>,
    pub(crate) context: Arc<RunContext>,
    pub(crate) admitted: Mutex<Admitted>,
}

impl Source {
    pub fn seed(&self) -> &Seed {
        &self.seed
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Its driver fills this. A visit may leave these out of its step, since the driver would drop them.
    pub fn admitted(&self) -> MutexGuard<'_, Admitted> {
        self.admitted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether its globs let a document at `url` in.
    pub fn admits(&self, url: &str) -> bool {
        self.filter.admits_either_spelling(url)
    }

    /// Whether it may find the documents of `other`, as far as their lines and its own rules tell.
    pub fn may_find(&self, other: &Profile) -> bool {
        let own = &self.profile;
        let folder = &other.address[..other.address.rfind('/').unwrap_or(0)];
        let reaches = match (WebUrl::parse(&own.address), WebUrl::parse(&other.address)) {
            _ if own.leads_by == Lead::Files => other.address.starts_with(&own.address),
            (Ok(root), Ok(url)) if own.gives_web_pages && other.gives_web_pages && !own.is_single_page => {
                let scope = if own.leads_by == Lead::Links { self.seed.pages.scope } else { Scope::Host };
                Bounds::new(scope, &root, &root).contains(&url)
            }
            _ => false,
        };
        // Globs are tried on a made-up page, since to exclude the first one says nothing of the rest.
        let is_excluded = if other.is_single_page {
            !self.admits(&other.address)
        } else {
            [folder, &other.address].iter().any(|folder| self.filter.excludes(&format!("{folder}/page")))
        };
        reaches && !is_excluded
    }

    /// The most entries that a walk admits, so that a farm of links cannot fill memory.
    pub fn entry_limit(&self) -> usize {
        (self.seed.max_pages as usize).saturating_mul(10).max(100_000)
    }

    /// Whether its requests to `host` say who we are, so that a refusal may be our own fault.
    pub(crate) fn sends_credential(&self, host: &str) -> bool {
        let is_credential = |(name, value): (&String, &HeaderValue)| {
            matches!(value, HeaderValue::Secret { .. })
                || ["authorization", "cookie"].iter().any(|own| name.eq_ignore_ascii_case(own))
        };
        let has_credential = |rules: &HostRules| {
            rules.basic_auth.is_some() || rules.client_certificate.is_some() || rules.headers.iter().any(is_credential)
        };
        self.profile.is_signed_in || self.context.rules.hosts.get(host).is_some_and(has_credential)
    }

    /// Whether a host other than the seed's own may only be on a public address.
    pub(crate) fn guards_other_hosts(&self) -> bool {
        !self.context.rules.allow_private && self.seed.reach != Reach::Private
    }

    /// Whether this seed may reach `url` only at a public address.
    pub(crate) fn is_public_only(&self, url: &WebUrl) -> bool {
        let is_own_and_unresolved =
            self.seed.reach == Reach::Unresolved && self.profile.host.as_deref() == Some(url.host());
        self.guards_other_hosts() && !is_own_and_unresolved
    }

    /// A request that may go only where this seed may lead.
    pub(crate) fn request(&self, url: &WebUrl, fetch_kind: FetchKind) -> Box<Request> {
        let public_only = self.is_public_only(url);
        let shard = self.profile.shard.map(str::to_owned);
        Box::new(Request { public_only, shard, lane: self.profile.lane.clone(), ..Request::get(url, fetch_kind) })
    }
}
