//! What each kind of source makes of an answer. Nothing here does I/O.
//!
//! A [`Source`] turns one [`Entry`] of a seed's frontier into a [`Visit`]. The visit says what it [`Need`]s, its driver
//! supplies that, and it ends in a [`Step`]: documents, failures and further entries. The same answers always give the
//! same step, so the fleet, the sequential loop and a replay can all drive it.

mod action;
mod address;
mod admitted;
mod chain;
mod crawl;
pub mod dir;
mod dispatch;
mod elog;
mod expiry;
mod file_rules;
pub mod files;
mod filter;
mod follow;
pub mod git;
pub mod github;
mod indico;
mod judge;
mod kind;
mod kinds;
mod lastmod;
mod line;
mod markdown;
mod narrowing;
mod overlap;
mod page;
mod profile;
#[cfg(test)]
mod properties;
mod reading;
mod refusals;
mod review;
mod robots;
mod scope;
mod sign_in;
mod site;
mod sitemap;
mod source;
mod sso;
mod step;
mod tracking;
mod trail;
mod visit;
mod wiki;

pub use action::is_action;
pub use address::BadLine;
pub use admitted::{Admitted, EntryId};
pub use filter::{BadGlob, check_glob};
pub use git::sole_git_host;
pub use kind::KindOptions;
pub use kinds::profile_of;
pub use line::{Line, has_prefix, parse_line, redact};
pub use markdown::markdown_links;
pub use narrowing::{BadPattern, PathRules, check_patterns};
pub use profile::{Lead, Profile};
pub use reading::{Page, PageHeaders, is_login_page, read_page};
pub use refusals::{Observation, Reaction, RefusalWatch, is_probe};
pub use review::{Bodies, Review, Sighting};
pub use sign_in::{SignedIn, leads_to_login};
pub use site::{CALL_SHARD, Site, SitemapUse};
pub use source::{RunContext, Source};
pub use step::{Entry, Exclusion, Note, Step, Traits};
pub use visit::{Need, Supply, Turn, Visit};
