//! The two files of a crawl. Their keys are in the order that readers know.

use std::path::Path;

use pgtrawl_sources::github::{Ranking, Trends};
use pgtrawl_store::Calls;
use serde::Serialize;
use serde_json::{Value, json};

use crate::checksum;
use crate::crawl::{Crawl, stamp};
use crate::prior::EarlierWeek;

/// Whether what an earlier crawl got may be used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RefreshPolicy {
    /// Reuse a complete payload of the same day and settings.
    ReuseSameDay,
    /// The same.
    RefreshMissingStale,
    /// Reuse no payload, and send no ETag.
    ForceRefresh,
}

/// How a payload came about.
pub(crate) struct Provenance<'a> {
    pub(crate) calls: &'a Calls,
    pub(crate) earlier: Option<&'a EarlierWeek>,
    pub(crate) run_id: &'a str,
    pub(crate) snapshot_path: &'a Path,
    pub(crate) policy: RefreshPolicy,
    pub(crate) code_sha: &'a str,
    /// The side of an experiment, and where its payload goes.
    pub(crate) experiment: Option<(&'a str, &'a Path)>,
}

impl Crawl {
    pub(crate) fn payload(&self, trends: &Trends, provenance: &Provenance<'_>) -> Value {
        let Provenance { calls, earlier, .. } = provenance;
        let limit = |name: &str| {
            let found = calls.last_headers.iter().find(|(header, _)| header.strip_prefix("x-ratelimit-") == Some(name));
            found.map(|(_, value)| value.as_str())
        };
        let number = |name| limit(name).and_then(|value| value.parse::<u64>().ok());
        let mut payload = json!({
            "week": self.week,
            "crawled_at": stamp(self.started),
            "new_repos": trends.new.records,
            "trending_repos": trends.trending.records,
            "signals": {"top_topics": trends.top_topics},
            "metadata": {
                "api_calls_used": calls.sent,
                "cache_hits": calls.confirmed,
                "stale_cache_hits": 0,
                "rate_limit_limit": number("limit"),
                "rate_limit_remaining": number("remaining"),
                "rate_limit_reset": number("reset"),
                "rate_limit_resource": limit("resource"),
                "partial_failures": trends.failures,
                "run_id": provenance.run_id,
                "crawl_window": self.window(),
                "crawl_config_checksum": self.config_checksum,
                "schema_checksum": checksum::SCHEMA,
                "same_day_reuse": {"status": "not_reused", "source": "github", "source_id": "github-search"},
                "filter_summary": {"new_repos": dropped(&trends.new), "trending_repos": dropped(&trends.trending)},
                "snapshot_path": provenance.snapshot_path.to_string_lossy(),
                "source_refresh_policy": provenance.policy,
                "crawler_code_sha": provenance.code_sha,
            },
        });
        let artifact_checksum = checksum::of_artifact(&payload);
        let metadata = &mut payload["metadata"];
        if let Some(EarlierWeek { week, path, .. }) = earlier {
            metadata["prior_snapshot"] = json!({"week": week, "path": path.to_string_lossy()});
        }
        if let Some((mode, path)) = provenance.experiment {
            if mode == "shard" {
                for name in ["rate_limit_limit", "rate_limit_remaining", "rate_limit_reset"] {
                    metadata[name] = Value::Null;
                }
                metadata["rate_limit_resource"] = "mixed".into();
            }
            metadata["experiment_mode"] = mode.into();
            metadata["output_path"] = path.to_string_lossy().into();
        }
        metadata["artifact_checksum"] = artifact_checksum.into();
        payload
    }

    pub(crate) fn snapshot(&self, trends: &Trends) -> Value {
        json!({
            "week": self.week,
            "captured_at": stamp(self.started),
            "repository_count": trends.stars.len(),
            "stars": trends.stars,
        })
    }
}

fn dropped(ranking: &Ranking) -> Value {
    ranking.dropped.iter().filter_map(|(reason, count)| Some((json!(reason).as_str()?.to_owned(), *count))).collect()
}
