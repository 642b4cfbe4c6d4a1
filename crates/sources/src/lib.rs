//! What each kind of source makes of an answer. Nothing here does I/O.
//!
//! A [`Source`] turns one [`Entry`] of a seed's frontier into a [`Visit`]. The visit says what it [`Need`]s, its driver
//! supplies that, and it ends in a [`Step`]: documents, failures and further entries. The same answers always give the
//! same step, so the fleet, the sequential loop and a replay can all drive it.

mod action;
mod crawl;
mod elog;
mod filter;
mod follow;
mod git;
pub mod github;
mod line;
mod links;
mod login_page;
mod refusals;
mod robots;
mod sign_in;
mod sitemap;
mod source;
mod start_tags;
mod step;
mod visit;

pub use action::is_action;
pub use filter::{BadGlob, check_glob};
pub use git::{CommittedFile, DEFAULT_BRANCH, Layout, MKDOCS_FILES, Snapshot, sole_git_host};
pub use line::{BadLine, Line, parse_line, redact};
pub use links::extract_links;
pub use login_page::is_login_page;
pub use refusals::{Observation, Reaction, RefusalWatch, is_probe};
pub use sign_in::{SignedIn, leads_to_login};
pub use source::{RunContext, Source};
pub use step::{Entry, Exclusion, Note, Step};
pub use visit::{Need, Supply, Turn, Visit};
