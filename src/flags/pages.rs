//! The rules for pages that are reached by links.

use pgtrawl_model::PageRules;
use pgtrawl_settings::{SourceSettings, units};

#[derive(Debug, clap::Args, serde::Serialize, serde::Deserialize)]
#[command(next_help_heading = "Pages reached by links")]
pub(crate) struct PageFlags {
    /// Where a crawl may go: under the seed's folder (path), on its host, or to its subdomains too (domain)
    #[arg(long, default_value = "host", value_parser = units::scope)]
    scope: pgtrawl_model::Scope,
    /// Also drop this query parameter from links; may be repeated
    #[arg(long, value_name = "NAME", value_parser = units::label)]
    drop_param: Vec<String>,
    /// Leave well-known tracking parameters and session ids in links
    #[arg(long)]
    keep_params: bool,
    /// Keep every copy of a page as a document of its own
    #[arg(long)]
    keep_duplicates: bool,
    /// Keep pages that say noindex, and follow the links of those that say nofollow
    #[arg(long)]
    ignore_robots_tags: bool,
}

impl PageFlags {
    /// With what one source's section says instead.
    pub(crate) fn rules(&self, own: Option<&SourceSettings>) -> PageRules {
        PageRules {
            scope: own.and_then(|own| own.scope).unwrap_or(self.scope),
            drop_params: own.and_then(|own| own.drop_param.as_ref()).unwrap_or(&self.drop_param).clone(),
            keep_params: own.and_then(|own| own.keep_params).unwrap_or(self.keep_params),
            keep_duplicates: own.and_then(|own| own.keep_duplicates).unwrap_or(self.keep_duplicates),
            ignore_robots_tags: own.and_then(|own| own.ignore_robots_tags).unwrap_or(self.ignore_robots_tags),
        }
    }
}
