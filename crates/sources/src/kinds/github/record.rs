//! What the payload says of one repository.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The members are in the payload's order. Those that no rule reads pass through as GitHub gave them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    id: Value,
    node_id: Value,
    pub(super) name: Value,
    owner: Value,
    full_name: Value,
    pub(super) description: Value,
    language: Value,
    pub(super) stars: Option<i64>,
    forks: Value,
    archived: bool,
    disabled: bool,
    pub(super) created_at: Value,
    updated_at: Value,
    pushed_at: Value,
    pub(super) topics: Vec<String>,
    license: Value,
    url: Value,
    api_url: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) stars_gained: Option<i64>,
}

impl Record {
    /// From an item of a search, whatever that lacks.
    pub(super) fn of(item: &Value) -> Self {
        let topics = item["topics"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut topics: Vec<String> = topics.map(str::to_lowercase).collect();
        topics.sort_unstable();
        let has_spdx_id = item["license"]["spdx_id"].as_str().is_some_and(|id| !id.is_empty());
        Self {
            id: item["id"].clone(),
            node_id: item["node_id"].clone(),
            name: item["name"].clone(),
            owner: item["owner"]["login"].clone(),
            full_name: item["full_name"].clone(),
            description: item["description"].clone(),
            language: item["language"].clone(),
            stars: item["stargazers_count"].as_i64(),
            forks: item["forks_count"].clone(),
            archived: item["archived"] == true,
            disabled: item["disabled"] == true,
            created_at: item["created_at"].clone(),
            updated_at: item["updated_at"].clone(),
            pushed_at: item["pushed_at"].clone(),
            topics,
            license: item["license"][if has_spdx_id { "spdx_id" } else { "name" }].clone(),
            url: item["html_url"].clone(),
            api_url: item["url"].clone(),
            stars_gained: None,
        }
    }

    /// `owner/name`, unless it is absent or empty.
    pub fn full_name(&self) -> Option<&str> {
        self.full_name.as_str().filter(|name| !name.is_empty())
    }
}
