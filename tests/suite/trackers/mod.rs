//! Trackers, wikis, buckets and JSON APIs, beyond what every kind of source must do.

mod confluence;
mod exactness;
mod forges;
mod jira;
mod mistakes;
mod privacy;
mod real_servers;
mod text;

use crate::conformance::{Subject, kinds};

/// The kinds whose servers have comments and restrictions, and can be asked for one item.
const RESTRICTING: [fn() -> Subject; 6] = [
    kinds::redmine,
    kinds::jira_cloud,
    kinds::jira_data_center,
    kinds::confluence_cloud,
    kinds::confluence_data_center,
    kinds::gitlab,
];

fn comments(texts: &[(&str, bool)]) -> Vec<(String, bool)> {
    texts.iter().map(|(text, is_internal)| ((*text).to_owned(), *is_internal)).collect()
}
