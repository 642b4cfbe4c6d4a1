//! A page's requests on their way out of the browser, and the answers on their way in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pgtrawl_model::{Attempt, WebUrl};
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, SET_COOKIE};
use serde_json::{Value, json};

use crate::http::{Exchange, Message};

/// The browser's values of these headers are dropped, since the HTTP client sets them.
const DROPPED_HEADERS: [&str; 5] = ["accept-encoding", "connection", "content-length", "host", "user-agent"];

/// Decides on each request of a tab, one at a time.
pub(crate) trait Gateway: Send {
    /// None refuses the request. An error ends the tab's work with that attempt.
    fn answer(&mut self, asked: PageRequest) -> impl Future<Output = Result<Option<Response>, Box<Attempt>>> + Send;
}

/// A request that can matter to a page's text. Images, fonts, media and beacons never become one.
pub(crate) struct PageRequest {
    pub(crate) url: WebUrl,
    pub(crate) purpose: Purpose,
    pub(crate) message: Message,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The tab's own next page.
    Page,
    Frame,
    Style,
    /// A script, or what one asks for.
    Script,
}

pub(crate) struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl PageRequest {
    /// Reads a `Fetch.requestPaused` event of the tab whose top frame is `top_frame`.
    pub(super) fn from_event(event: &Value, top_frame: &str) -> Option<Self> {
        let request = &event["request"];
        let wants_an_image = request["headers"]["Accept"].as_str().is_some_and(|types| types.starts_with("image/"));
        let purpose = match event["resourceType"].as_str()? {
            "Document" if event["frameId"] == top_frame => Purpose::Page,
            "Document" => Purpose::Frame,
            "Stylesheet" => Purpose::Style,
            "Script" | "XHR" | "Fetch" | "Preflight" | "Other" if !wants_an_image => Purpose::Script,
            _ => return None,
        };
        let headers = request["headers"].as_object()?.iter();
        let headers = headers
            .filter(|(name, _)| !DROPPED_HEADERS.iter().any(|dropped| dropped.eq_ignore_ascii_case(name)))
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.as_str()?.parse().ok()?)))
            .collect();
        let decode = |entry: &Value| STANDARD.decode(entry["bytes"].as_str()?).ok();
        let body =
            request["postDataEntries"].as_array().map(|entries| entries.iter().filter_map(decode).flatten().collect());
        let message =
            Message { method: request["method"].as_str()?.parse().ok()?, headers, body, wants_any_body: true };
        Some(Self { url: WebUrl::parse(request["url"].as_str()?).ok()?, purpose, message })
    }
}

impl Response {
    /// An empty 200 of this type.
    pub(crate) fn empty(content_type: &'static str) -> Self {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
        Self { status: StatusCode::OK, headers, body: Vec::new() }
    }

    /// An empty page that sets the same cookies.
    pub(crate) fn blanked(self) -> Self {
        let mut blank = Self::empty("text/html");
        blank.headers.extend(self.headers.get_all(SET_COOKIE).iter().map(|cookie| (SET_COOKIE, cookie.clone())));
        blank
    }

    pub(super) fn into_command(self, request_id: &Value) -> Value {
        let headers = self.headers.iter().filter(|(name, _)| *name != "content-length");
        let headers: Vec<Value> = headers
            .map(|(name, value)| json!({ "name": name.as_str(), "value": String::from_utf8_lossy(value.as_bytes()) }))
            .collect();
        json!({
            "requestId": request_id,
            "responseCode": self.status.as_u16(),
            "responsePhrase": self.status.canonical_reason().unwrap_or("Unknown"),
            "responseHeaders": headers,
            "body": STANDARD.encode(self.body),
        })
    }
}

/// Gives back the exchange's share of memory, which must not be held while the next download waits for one.
impl From<Exchange> for Response {
    fn from(Exchange { status, headers, body, .. }: Exchange) -> Self {
        Self { status, headers, body }
    }
}
