//! A topic's own queries, from a YAML file.

use serde::Deserialize;

const DEFAULT_MIN_RESULTS: u32 = 5;

/// What the file asks for, with its placeholders filled in.
#[derive(Debug, PartialEq, Eq)]
pub struct TopicQueries {
    /// Always run.
    pub primary: Vec<String>,
    /// Run if the primary ones give fewer than `min_results`.
    pub secondary: Vec<String>,
    pub min_results: u32,
}

/// Why a file gives no queries.
#[derive(Debug, thiserror::Error)]
pub enum BadTopic {
    #[error("{0}; correct the YAML there")]
    Syntax(String),
    #[error("it has no queries; list some under queries.primary")]
    Empty,
}

#[derive(Deserialize)]
struct File {
    queries: Option<Queries>,
    quality: Option<Quality>,
}

#[derive(Default, Deserialize)]
struct Queries {
    primary: Option<Vec<String>>,
    secondary: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Quality {
    min_repos_per_week: Option<u32>,
}

impl TopicQueries {
    /// `since` takes the place of `{last_week}`, and `until` that of `{today}`.
    pub fn parse(yaml: &str, since: &str, until: &str) -> Result<Self, BadTopic> {
        let file: File = serde_saphyr::from_str(yaml).map_err(|fault| {
            let report = fault.to_string();
            BadTopic::Syntax(report.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned())
        })?;
        let Queries { primary, secondary } = file.queries.unwrap_or_default();
        let [primary, secondary] = [primary, secondary].map(|queries| {
            let fill = |query: &String| query.replace("{last_week}", since).replace("{today}", until);
            queries.iter().flatten().map(fill).collect::<Vec<_>>()
        });
        if primary.is_empty() && secondary.is_empty() {
            return Err(BadTopic::Empty);
        }
        let min_results = file.quality.and_then(|quality| quality.min_repos_per_week).unwrap_or(DEFAULT_MIN_RESULTS);
        Ok(Self { primary, secondary, min_results })
    }
}
