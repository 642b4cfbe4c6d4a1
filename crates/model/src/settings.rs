//! The settings that are stored with a run, so that every worker obeys the same ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::is_loopback_host;

/// What shapes the document set, beside the seeds. A run keeps its rules to the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// Its first token picks the robots.txt group.
    pub user_agent: String,
    /// Lets public seeds lead to private addresses.
    pub allow_private: bool,
    /// By host name.
    pub hosts: BTreeMap<String, HostRules>,
    /// The host of the run's http(s) repositories, if all are on one. A token that names no host is meant for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sole_git_host: Option<String>,
    /// The one origin to which a worker may send its `GITHUB_TOKEN` in an API call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub github_origin: Option<String>,
    /// The hosts that a source line names with `http://`. No other gets a secret without TLS.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub plain_http_hosts: BTreeSet<String>,
    /// How long something must have been suspect before it is believed. With 0, nothing is suspect.
    #[serde(default = "default_grace_ms")]
    pub grace_ms: u64,
    /// The run was opened with `--allow-removals`, so nothing is suspect in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub believes_removals: bool,
    /// The list lines that could not be read, as they may be shown.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub skipped_lines: BTreeSet<String>,
    /// What the run was read from, so that a later command can tell that it has been edited.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub input_files: Vec<InputFile>,
    /// The URLs that a refresh asks for. Their answers are never suspect, and neither is what follows from them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub refreshed: BTreeSet<String>,
}

/// A weekend.
fn default_grace_ms() -> u64 {
    3 * 86_400_000
}

impl Default for Rules {
    fn default() -> Self {
        let user_agent = concat!("pgtrawl/", env!("CARGO_PKG_VERSION")).to_owned();
        Self {
            user_agent,
            allow_private: false,
            hosts: BTreeMap::new(),
            sole_git_host: None,
            github_origin: None,
            plain_http_hosts: BTreeSet::new(),
            grace_ms: default_grace_ms(),
            believes_removals: false,
            skipped_lines: BTreeSet::new(),
            input_files: Vec::new(),
            refreshed: BTreeSet::new(),
        }
    }
}

impl Rules {
    /// The grace that holds for this run.
    pub fn grace_ms(&self) -> u64 {
        if self.believes_removals { 0 } else { self.grace_ms }
    }

    /// Whether a request for `url`, which is on `host`, may carry a password, a token or a login's cookie.
    pub fn allows_secrets(&self, url: &str, host: &str) -> bool {
        url.starts_with("https:") || self.plain_http_hosts.contains(host)
    }
}

/// The rules for one host.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostRules {
    /// For a host that the operator owns.
    pub ignore_robots: bool,
    /// Sent to this host and no other.
    pub headers: BTreeMap<String, HeaderValue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basic_auth: Option<BasicAuth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_certificate: Option<ClientCertificate>,
}

impl HostRules {
    /// Whether its requests name an account of the server itself. Other secret headers may be meant for a gateway.
    pub fn names_an_account(&self) -> bool {
        let is_login = |name: &String| ["authorization", "x-redmine-api-key"].contains(&&*name.to_ascii_lowercase());
        self.basic_auth.is_some() || self.headers.keys().any(is_login)
    }
}

/// An account for HTTP's Basic scheme. The password is always a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BasicAuth {
    pub user: HeaderValue,
    pub password: HeaderValue,
}

/// The absolute paths of two PEM files, or of one twice. Each worker reads them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClientCertificate {
    pub cert: PathBuf,
    pub key: PathBuf,
}

/// The value of a custom header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a string, or { env = \"VARIABLE\" } for a secret")]
pub enum HeaderValue {
    /// Stored with the run.
    Literal(String),
    /// Read by each worker, and never stored.
    Secret { env: String },
}

/// How hard a run may press. Resuming a run replaces its limits.
///
/// The queue's SQL reads `per_host`, `rate`, `default_rate`, `hosts`, `max_wait_ms`, `max_age_ms` and `refresh`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// Requests in flight to one host.
    pub per_host: u32,
    /// Requests a second to one host, if the operator chose a figure. 0 is no limit.
    pub rate: Option<f64>,
    /// The rate otherwise, for hosts other than loopback.
    pub default_rate: f64,
    /// By host name.
    pub hosts: BTreeMap<String, HostLimits>,
    /// For one whole answer.
    pub timeout_ms: u64,
    /// For one whole answer, after decompression.
    pub max_bytes: u64,
    /// A host that asks for a longer wait is given up.
    pub max_wait_ms: u64,
    /// Download every page, whatever its validators and `lastmod` say.
    pub refresh: bool,
    /// Do so for each page that was last downloaded longer ago than this.
    pub max_age_ms: u64,
    /// Requests for this invocation.
    pub budget: Option<u64>,
    /// Time for this invocation.
    pub deadline_ms: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            per_host: 4,
            rate: None,
            default_rate: 20.0,
            hosts: BTreeMap::new(),
            timeout_ms: 30_000,
            max_bytes: 64 << 20,
            max_wait_ms: 15 * 60_000,
            refresh: false,
            max_age_ms: 30 * 86_400_000,
            budget: None,
            deadline_ms: None,
        }
    }
}

impl Limits {
    /// Gives the reads of all folders their slots. Its entry in `hosts` is not the operator's.
    pub const FOLDER_HOST: &str = "dir.localhost";

    /// The least time between two requests to `host`. `pgtrawl.host_terms` computes the same for the fleet.
    pub fn interval(&self, host: &str) -> Duration {
        let chosen = self.hosts.get(host).and_then(|limits| limits.rate).or(self.rate);
        let rate = chosen.unwrap_or(if is_loopback_host(host) { 0.0 } else { self.default_rate });
        Duration::try_from_secs_f64(rate.recip()).unwrap_or_default()
    }
}

/// The limits for one host, which beat the run's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostLimits {
    /// Requests in flight.
    pub cap: Option<u32>,
    /// Requests a second.
    pub rate: Option<f64>,
}

/// A file by its absolute path, with a hash of what it means. Comments and order change no hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputFile {
    List(String, crate::Digest),
    Settings(String, crate::Digest),
}

/// All that a fetch needs to know of its run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunConfig {
    /// What shapes the document set.
    pub rules: Rules,
    /// How hard the run may press.
    pub limits: Limits,
}
