//! What a source asks for.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ApiCall, Digest, WebUrl};

/// How often a request is tried unless its source says otherwise.
const DEFAULT_ATTEMPTS: u8 = 3;

/// How a URL is fetched, and so what a worker must be able to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FetchKind {
    Anonymous,
    /// HTTP with the cookies of a login.
    SignedIn,
    /// The DOM after a browser has run the page's scripts.
    Rendered,
    /// A shallow fetch by the `git` program.
    Git,
    /// GitHub's REST API, with a token.
    Github,
    /// A folder's listing or a file, from the worker's disk.
    File,
}

impl FetchKind {
    pub const ALL: [Self; 6] = [Self::Anonymous, Self::SignedIn, Self::Rendered, Self::Git, Self::Github, Self::File];

    /// The name in the database.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anonymous => "anonymous",
            Self::SignedIn => "signed-in",
            Self::Rendered => "rendered",
            Self::Git => "git",
            Self::Github => "github",
            Self::File => "file",
        }
    }

    /// What a worker needs for it, to finish the sentence "no worker has ...".
    pub fn needs(self) -> &'static str {
        match self {
            Self::Anonymous | Self::File => "been started",
            Self::SignedIn => "SSO_USERNAME, SSO_PASSWORD and Chromium, or --cookies",
            Self::Rendered => "Chromium",
            Self::Git => "the git program",
            Self::Github => "GITHUB_TOKEN",
        }
    }
}

/// A limit beside the host's, with its own cap and pause, shared by all requests that name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lane {
    /// Holds a space, so that it is never a host's name.
    pub name: String,
    /// Requests in flight over the whole fleet. Without one, the lane only pauses.
    pub cap: Option<u32>,
}

/// The identity of a request within a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub [u8; 16]);

impl Key {
    /// The first half of the SHA-256 of `text`.
    pub fn of(text: &str) -> Self {
        let digest = Digest::of(text.as_bytes()).0;
        Self(std::array::from_fn(|at| digest[at]))
    }
}

/// One thing to fetch. A run answers each [`Request::key`] once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub url: String,
    /// Whose cap, pace and pause apply.
    pub host: String,
    #[serde(rename = "manner")]
    pub fetch_kind: FetchKind,
    /// Tries in all.
    pub attempts: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<Lane>,
    /// A label by which a worker may choose its jobs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// Tells apart requests for one URL, such as two git refs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The earlier hops of its redirect chain that set a cookie. They are asked again first, as no cookie is stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cookie_hops: Vec<WebUrl>,
    /// Sent beside the run's. They are stored, so they hold no secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(String, String)>,
    /// Names a bearer token, which a worker sends if it has one for the host. See [`crate::host_variable`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// It asks for a robots.txt, or follows a redirect of one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_robots_txt: bool,
    /// It asks a second time, to see whether a refusal lasts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_repeat: bool,
    /// The folders of tools, such as `node_modules`, that are read in a repository though they usually are not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_folders: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api: Option<Box<ApiCall>>,
    /// It is enough to know that it could be fetched, so a repository is not downloaded.
    #[serde(skip)]
    pub look_only: bool,
    /// Refuse to connect to a private address.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub public_only: bool,
    /// The source's word for when the page last changed. While it stays the same, no request is needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lastmod: Option<String>,
    /// The moment that it names. Only a reply that the host gave after this is taken to be current.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lastmod_at: Option<Timestamp>,
    /// The least time between two requests that the host asks for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crawl_delay_ms: Option<u64>,
    /// Fetch nothing, for this reason: answer with the previous run's reply, if there is one.
    #[serde(skip)]
    pub fallback_reason: Option<String>,
    /// Fetch nothing, and only look at the previous run.
    #[serde(skip)]
    pub recall: Option<Recall>,
}

/// What a source wants to know of the previous run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recall {
    /// Its last good reply for the URL.
    Reply,
    /// The URLs of the documents that the seed of this name gave.
    Documents(String),
}

impl Request {
    /// A request for `url` on `host`.
    pub fn new(url: String, host: String, fetch_kind: FetchKind) -> Self {
        Self {
            url,
            host,
            fetch_kind,
            attempts: DEFAULT_ATTEMPTS,
            lane: None,
            shard: None,
            variant: None,
            cookie_hops: Vec::new(),
            headers: Vec::new(),
            token: None,
            is_robots_txt: false,
            is_repeat: false,
            tool_folders: Vec::new(),
            api: None,
            look_only: false,
            public_only: false,
            lastmod: None,
            lastmod_at: None,
            crawl_delay_ms: None,
            fallback_reason: None,
            recall: None,
        }
    }

    /// A request for a web page.
    pub fn get(url: &WebUrl, fetch_kind: FetchKind) -> Self {
        Self::new(url.to_string(), url.host().to_owned(), fetch_kind)
    }

    /// False for one that only looks at the previous run.
    pub fn is_sent(&self) -> bool {
        self.fallback_reason.is_none() && self.recall.is_none()
    }

    /// Covers all that can change the answer, so that seeds which share a key can share the answer.
    pub fn key(&self) -> Key {
        self.page_key(self.public_only)
    }

    /// The other key under which an earlier run may have recorded the page. Where a name resolves to can differ from one
    /// night to the next, and a stand-in must be found all the same.
    pub fn other_key(&self) -> Key {
        self.page_key(!self.public_only)
    }

    /// Pages are stored under it, so a field may join only in a way that leaves the keys of existing requests as they are.
    fn page_key(&self, public_only: bool) -> Key {
        let variant = self.variant.as_deref().unwrap_or_default();
        let reach = if public_only { "public" } else { "any" };
        let mut text = [self.fetch_kind.name(), reach, variant, &self.url].join("\n");
        text.extend(self.cookie_hops.iter().flat_map(|hop| ["\n", hop.as_str()]));
        text.extend(self.headers.iter().flat_map(|(name, value)| ["\n", name, ": ", value]));
        text.extend(self.token.iter().chain(&self.tool_folders).flat_map(|name| ["\n", name]));
        text.extend(self.is_repeat.then_some("\nagain"));
        let mut key = Key::of(&text);
        key.0[15] &= !1;
        key
    }
}
