//! The rules that drop a candidate without a further call.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::record::Record;

const TOPICS: &str = "assignment assignments bootcamp course courses example examples exercise homework learning \
    starter-template template templates tutorial tutorials workshop workshops";
const WORDS: &str = "assignment assignments bootcamp cheatsheet course courses example examples exercise exercises \
    homework leetcode template tutorial tutorials walkthrough workshop";
/// These are harmless in a description.
const NAME_WORDS: &str = "demo kata lab labs lesson lessons practice sample starter";
const PHRASES: [&str; 8] = [
    "course project",
    "for beginners",
    "getting started tutorial",
    "my solution",
    "starter template",
    "step by step",
    "step-by-step",
    "study notes",
];

/// Why a candidate is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    MissingFullName,
    /// Its name came earlier in the bucket.
    Duplicate,
    /// It is a fork.
    Fork,
    /// It is a template.
    TemplateRepo,
    MissingDescription,
    /// A topic marks it as teaching material.
    LowSignalTopic,
    /// A word of its name or description does.
    LowSignalKeyword,
    /// A phrase does.
    LowSignalPhrase,
    /// It has no README.
    MissingReadme,
    /// Its organisation has not authorised the token.
    SamlProtected,
    /// It was taken down for legal reasons.
    AccessBlocked,
    /// The README check failed.
    ReadmeLookupFailed,
}

/// The first rule that drops `item`. `seen` holds the names that came before it in its bucket.
pub(super) fn judge(item: &Value, record: &Record, seen: &mut HashSet<String>) -> Option<Reason> {
    let Some(full_name) = record.full_name() else { return Some(Reason::MissingFullName) };
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\x1c'..='\x1f');
    let description = record.description.as_str().unwrap_or_default().trim_matches(is_blank);
    let name = record.name.as_str().unwrap_or_default();
    let text = format!("{name} {description}").to_lowercase();
    let rules = [
        (Reason::Duplicate, !seen.insert(full_name.to_owned())),
        (Reason::Fork, item["fork"] == true),
        (Reason::TemplateRepo, item["is_template"] == true),
        (Reason::MissingDescription, description.is_empty()),
        (Reason::LowSignalTopic, record.topics.iter().any(|topic| lists(TOPICS, topic))),
        (Reason::LowSignalKeyword, has_word(&text, WORDS) || has_word(&name.to_lowercase(), NAME_WORDS)),
        (Reason::LowSignalPhrase, PHRASES.iter().any(|phrase| text.contains(phrase))),
    ];
    rules.into_iter().find_map(|(reason, applies)| applies.then_some(reason))
}

fn has_word(text: &str, list: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| lists(list, word))
}

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_first_rule_that_applies_gives_the_reason() {
        let item =
            |name: &str, text: &str| json!({"full_name": format!("o/{name}"), "name": name, "description": text});
        let cases = [
            (json!({"full_name": "", "fork": true}), Some(Reason::MissingFullName)),
            (json!({"full_name": "o/a", "fork": true, "is_template": true}), Some(Reason::Fork)),
            (item("a", "fine"), Some(Reason::Duplicate)),
            (json!({"full_name": "o/b", "is_template": true}), Some(Reason::TemplateRepo)),
            (item("c", "\u{2003}\x1d"), Some(Reason::MissingDescription)),
            (json!({"full_name": "o/d", "description": "x", "topics": ["HomeWork"]}), Some(Reason::LowSignalTopic)),
            (item("e", "日本語Workshop資料"), Some(Reason::LowSignalKeyword)),
            (item("go_Kata", "fine"), Some(Reason::LowSignalKeyword)),
            (item("f", "Parsers, step by step"), Some(Reason::LowSignalPhrase)),
            (item("lab9", "a kata runner"), None),
        ];
        let mut seen = HashSet::new();
        for (item, reason) in cases {
            assert_eq!(judge(&item, &Record::of(&item), &mut seen), reason, "{item}");
        }
    }
}
