//! What each kind of source makes of an answer. Nothing here does I/O.
//!
//! A [`Source`] turns one [`Entry`] of a seed's frontier into a [`Visit`]. The visit says what it [`Need`]s, its driver
//! supplies that, and it ends in a [`Step`]: documents, failures and further entries. The same answers always give the
//! same step, so the fleet, the sequential loop and a replay can all drive it.

mod action;
mod address;
mod chain;
mod crawl;
pub mod dir;
mod dispatch;
mod elog;
mod file_rules;
pub mod files;
mod filter;
mod follow;
pub mod git;
pub mod github;
mod indico;
mod kind;
mod kinds;
mod line;
mod links;
mod login_page;
mod markdown;
mod profile;
#[cfg(test)]
mod properties;
mod refusals;
mod robots;
mod sign_in;
mod sitemap;
mod source;
mod sso;
mod start_tags;
mod step;
mod visit;

pub use action::is_action;
pub use address::BadLine;
pub use filter::{BadGlob, check_glob};
pub use git::sole_git_host;
pub use kind::KindOptions;
pub use kinds::profile_of;
pub use line::{Line, has_prefix, parse_line, redact};
pub use links::extract_links;
pub use login_page::is_login_page;
pub use markdown::markdown_links;
pub use profile::{Lead, Profile};
pub use refusals::{Observation, Reaction, RefusalWatch, is_probe};
pub use sign_in::{SignedIn, leads_to_login};
pub use source::{RunContext, Source};
pub use step::{Entry, Exclusion, Note, Step};
pub use visit::{Need, Supply, Turn, Visit};
