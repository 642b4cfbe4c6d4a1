//! The values that every other crate passes around. Nothing here does I/O.
//!
//! A [`Seed`] leads to [`Request`]s. Each gets one [`Answer`] in a run, and answers give [`Document`]s.

mod address;
mod answer;
mod api_call;
mod attempt;
mod body;
mod charset;
mod clock;
mod credential;
mod document;
mod erasures;
mod fetch_error;
mod media;
mod plain_text;
mod reading;
mod recorded;
mod removal;
mod request;
mod schedule;
mod secrets;
mod seed;
mod settings;
mod signature;
mod target;
mod text;
mod web_url;
mod webhook;

pub use address::{is_loopback_host, is_private_host, is_private_ip};
pub use answer::{Answer, CorruptLinks, Earlier, LastGood, Links, Reply};
pub use api_call::{ApiCall, Keep};
pub use attempt::{Attempt, Backoff, Retry};
pub use body::{BodyRef, CorruptBody, Digest, PackedBody};
pub use charset::{decode, encoding_of};
pub use clock::{Clock, History, Subject};
pub use credential::host_variable;
pub use document::{Change, ChangeKind, Difference, DifferenceKind, Document, Failure, ManifestRow, SourceKind};
pub use erasures::Erasures;
pub use fetch_error::{FailureKind, FetchError};
pub use media::{
    Media, extension_of, is_mime_message, is_picture, names_a_convertible, names_an_asset, sniff_content_type,
};
pub use plain_text::{causes, printable};
pub use reading::{Flaw, Reading, Wiki};
pub use recorded::{BasePage, Coverage, Recorded};
pub use removal::{Cause, LeftOut, Removal};
pub use request::{FetchKind, Key, Lane, Recall, Request};
pub use schedule::{Alarm, Cadence, Handover};
pub use secrets::{REDACTED, holds_private_key, secrets_in, without_secrets};
pub use seed::{DepthRule, PageRules, Reach, Scope, Seed, SeedOutcome, SitemapBounds};
pub use settings::{
    BasicAuth, ClientCertificate, HeaderValue, HostLimits, HostRules, InputFile, Limits, Rules, RunConfig,
};
pub use target::Target;
pub use text::{DocumentText, Labels, OcrRules, TextRules, TextSettings, TextState};
pub use web_url::{BadUrl, WebUrl};
pub use webhook::{Signing, Webhook, WebhookAddress, WebhookCall};
