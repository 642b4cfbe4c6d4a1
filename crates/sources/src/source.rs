//! What every visit of a seed can read.

use std::sync::Arc;

use pgtrawl_model::{FetchKind, Reach, Request, Rules, Seed, WebUrl};

use crate::files::unescape;
use crate::filter::Filter;
use crate::profile::Profile;
use crate::robots::RobotsMemo;

/// What the seeds of one run have in common.
pub struct RunContext {
    pub(crate) rules: Rules,
    pub(crate) robots: RobotsMemo,
    pub(crate) traced: Option<WebUrl>,
    /// The same without escapes, which may also be a `file:` URL.
    pub(crate) traced_file: Option<String>,
}

impl RunContext {
    /// For a run with these rules. Steps hold notes on what becomes of the URL `traced`.
    pub fn new(rules: Rules, traced: Option<&str>) -> Arc<Self> {
        let traced_file = traced.map(|url| unescape(url).into_owned());
        let traced = traced.and_then(|url| WebUrl::parse(url).ok());
        Arc::new(Self { rules, robots: RobotsMemo::default(), traced, traced_file })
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
        let mut request = Box::new(Request { public_only, ..Request::get(url, fetch_kind) });
        if let Some(api) = self.profile.api_at(url) {
            api.mark(&mut request);
        }
        request
    }
}
