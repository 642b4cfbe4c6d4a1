//! What every visit of a seed can read.

use std::sync::Arc;

use pgtrawl_model::{FetchKind, Reach, Request, Rules, Seed, WebUrl};

use crate::filter::Filter;
use crate::profile::Profile;
use crate::robots::RobotsMemo;

/// What the seeds of one run have in common.
pub struct RunContext {
    pub(crate) rules: Rules,
    pub(crate) robots: RobotsMemo,
    pub(crate) traced: Option<WebUrl>,
}

impl RunContext {
    /// For a run with these rules. Steps hold notes on what becomes of `traced`.
    pub fn new(rules: Rules, traced: Option<WebUrl>) -> Arc<Self> {
        Arc::new(Self { rules, robots: RobotsMemo::default(), traced })
    }
}

/// A seed, ready to be walked.
pub struct Source {
    pub(crate) seed: Seed,
    pub(crate) profile: Profile,
    pub(crate) filter: Filter,
    pub(crate) context: Arc<RunContext>,
}

impl Source {
    pub fn seed(&self) -> &Seed {
        &self.seed
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The most entries that a walk admits, so that a farm of links cannot fill memory.
    pub fn entry_limit(&self) -> usize {
        (self.seed.max_pages as usize).saturating_mul(10).max(100_000)
    }

    /// A request that may go only where this seed may lead.
    pub(crate) fn request(&self, url: &WebUrl, fetch_kind: FetchKind) -> Box<Request> {
        let public_only = !self.context.rules.allow_private
            && match self.seed.reach {
                Reach::Public => true,
                Reach::Private => false,
                Reach::Unresolved => self.profile.host.as_deref() != Some(url.host()),
            };
        Box::new(Request { public_only, ..Request::get(url, fetch_kind) })
    }
}
