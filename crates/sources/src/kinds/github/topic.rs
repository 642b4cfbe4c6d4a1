//! A topic's own queries, from a YAML file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

const DEFAULT_MIN_RESULTS: u32 = 5;

/// What the file asks for, with its placeholders filled in.
#[derive(Debug, PartialEq, Eq)]
pub struct TopicQueries {
    /// Always run.
    pub primary: Vec<String>,
    /// Run if the primary ones give fewer than `min_results`.
    pub secondary: Vec<String>,
    pub min_results: u32,
    /// Such as `queries.primay`. The file may serve other programs too, so they are no error.
    pub unknown_keys: Vec<String>,
}

/// Why a file gives no queries.
#[derive(Debug, thiserror::Error)]
pub enum BadTopic {
    #[error("{cause}; {advice}")]
    Syntax { cause: String, advice: &'static str },
    #[error("it has no queries; list some under queries.primary")]
    Empty,
    #[error("it has no queries, and {0} is no key that pgtrawl knows; list them under queries.primary")]
    Misplaced(String),
}

#[derive(Deserialize)]
struct File {
    queries: Option<Queries>,
    quality: Option<Quality>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Queries {
    primary: Option<Vec<String>>,
    secondary: Option<Vec<String>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Quality {
    min_repos_per_week: Option<u32>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

impl TopicQueries {
    /// `since` takes the place of `{last_week}`, and `until` that of `{today}`.
    pub fn parse(yaml: &str, since: &str, until: &str) -> Result<Self, BadTopic> {
        let file: File = serde_saphyr::from_str(yaml).map_err(|fault| {
            let report = fault.to_string();
            let cause = report.lines().next().unwrap_or_default().trim_start_matches("error: ");
            let advice = if yaml.contains('\u{a0}') {
                "the file has no-break spaces, so type its spaces again"
            } else if yaml.starts_with("```") {
                "remove the Markdown fence"
            } else {
                "correct the YAML there"
            };
            BadTopic::Syntax { cause: cause.replace("invalid u32", "it takes a whole number, without quotes"), advice }
        })?;
        let Queries { primary, secondary, others } = file.queries.unwrap_or_default();
        let quality = file.quality.unwrap_or_default();
        // `topic` only describes the file.
        let sections = [("", file.others), ("queries.", others), ("quality.", quality.others)].into_iter();
        let keys = sections.flat_map(|(section, keys)| keys.into_keys().map(move |key| format!("{section}{key}")));
        let unknown_keys: Vec<String> =
            keys.filter(|key| key != "topic").map(|key| pgtrawl_model::printable(&key)).collect();
        let [primary, secondary] = [primary, secondary].map(|queries| {
            let fill = |query: &String| query.replace("{last_week}", since).replace("{today}", until);
            queries.iter().flatten().map(fill).collect::<Vec<_>>()
        });
        if primary.is_empty() && secondary.is_empty() {
            return Err(unknown_keys.into_iter().next().map_or(BadTopic::Empty, BadTopic::Misplaced));
        }
        let min_results = quality.min_repos_per_week.unwrap_or(DEFAULT_MIN_RESULTS);
        Ok(Self { primary, secondary, min_results, unknown_keys })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_is_named() {
        let parse = |yaml| TopicQueries::parse(yaml, "", "");
        let read = parse("topic: {id: a}\nqueries: {primary: [a], secundary: [b]}\nquality: {min_repos: 9}").unwrap();
        assert_eq!(read.unknown_keys, ["queries.secundary", "quality.min_repos"]);
        assert!(parse("querys: {primary: [a]}").unwrap_err().to_string().contains("querys"));
    }
}
