//! What each kind of source makes of an answer. Nothing here does I/O.
//!
//! A [`Source`] turns one [`Entry`] of a seed's frontier into a [`Visit`]. The visit says what it [`Need`]s, its driver
//! supplies that, and it ends in a [`Step`]: documents, failures and further entries. The same answers always give the
//! same step, so the fleet, the sequential loop and a replay can all drive it.

mod collection;
mod engine;
pub mod files;
mod http;
mod kinds;
mod outage;
mod reading;
mod scope;
mod selection;

pub use engine::admitted::{Admitted, EntryId};
pub use engine::source::{RunContext, Source};
pub use engine::step::{Entry, Exclusion, Note, Step, Traits};
pub use engine::visit::{Need, Supply, Turn, Visit};
pub use http::chain::MAX_HOPS;
pub use http::refusals::{Observation, Reaction, RefusalWatch, is_probe};
pub use http::sign_in::{SignedIn, leads_to_login};
pub use kinds::address::BadLine;
pub use kinds::git::sole_git_host;
pub use kinds::kind::{KindOptions, KindSettings};
pub use kinds::line::{Line, has_prefix, parse_line, redact};
pub use kinds::profile::source_name;
pub use kinds::profile::{Lead, Profile};
pub use kinds::profile_of;
pub use kinds::site::{CALL_SHARD, Site, SitemapUse};
pub use kinds::{dir, git, github};
pub use outage::review::{Bodies, Review, Suspects};
pub use reading::markdown::markdown_links;
pub use reading::{PageHeaders, ReadPage, is_cut_short, is_login_page, read_page};
pub use scope::action::is_action;
pub use scope::filter::{BadGlob, check_glob};
pub use scope::narrowing::{BadPattern, PathRules, check_patterns};
pub use scope::tracking::{before_parameters, without_tracking};
pub use selection::{Causes, Found, Selection};
