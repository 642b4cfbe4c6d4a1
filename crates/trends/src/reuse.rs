//! Decides whether a payload of the same day can take the place of a crawl.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::checksum;
use crate::crawl::{Crawl, day_of, stamp};

/// The payload at `path`, marked as reused, if it is whole, of the day of `now`, and what `crawl` would ask for.
pub(crate) fn reusable(crawl: &Crawl, path: &Path, now: Timestamp, code_sha: &str) -> Option<Value> {
    let mut payload: Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let metadata = &payload["metadata"];
    let fits = day_of(payload["crawled_at"].as_str()?.parse().ok()?) == day_of(now)
        && payload["week"] == crawl.week
        && metadata["partial_failures"] == json!([])
        && metadata["crawl_window"] == crawl.window()
        && metadata["crawl_config_checksum"] == crawl.config_checksum
        && metadata["schema_checksum"] == checksum::SCHEMA
        && metadata["artifact_checksum"] == checksum::of_artifact(&payload)
        && (code_sha.is_empty() || metadata["crawler_code_sha"] == code_sha);
    if !fits {
        return None;
    }
    payload["metadata"]["same_day_reuse"] = json!({
        "status": "reused",
        "source": "github",
        "source_id": "github-search",
        "original_run_id": metadata["run_id"],
        "original_crawled_at": payload["crawled_at"],
        "reused_at": stamp(crawl.started),
        "week": crawl.week,
        "crawl_window": metadata["crawl_window"],
        "crawl_config_checksum": metadata["crawl_config_checksum"],
        "schema_checksum": metadata["schema_checksum"],
        "content_checksum": metadata["artifact_checksum"],
    });
    Some(payload)
}
