//! The values that every other crate passes around. Nothing here does I/O.
//!
//! A [`Seed`] leads to [`Request`]s. Each gets one [`Answer`] in a run, and answers give [`Document`]s.

mod api_call;
mod clock;
mod content;
mod document;
mod erasures;
mod exchange;
mod removal;
mod schedule;
mod seed;
mod settings;
mod target;
mod webhook;

pub use api_call::{ApiCall, Keep};
pub use clock::{Clock, History, Subject};
pub use content::charset::{decode, encoding_of};
pub use content::media::{
    Media, extension_of, is_mime_message, is_picture, names_a_convertible, names_an_asset, sniff_content_type,
};
pub use content::plain_text::{causes, printable};
pub use content::secret_files::{is_secret_folder, is_secret_name};
pub use content::secrets::{REDACTED, holds_private_key, secrets_in, without_secrets};
pub use content::text::{DocumentText, Labels, OcrRules, TextRules, TextSettings, TextState};
pub use document::{Change, ChangeKind, Difference, DifferenceKind, Document, Failure, ManifestRow, SourceKind};
pub use erasures::Erasures;
pub use exchange::address::{is_loopback_host, is_private_host, is_private_ip};
pub use exchange::answer::{Answer, CorruptLinks, Earlier, LastGood, Links, Reply};
pub use exchange::attempt::{Attempt, Backoff, Retry};
pub use exchange::body::{BodyRef, CorruptBody, Digest, PackedBody};
pub use exchange::credential::host_variable;
pub use exchange::fetch_error::{FailureKind, FetchError};
pub use exchange::reading::{Flaw, Reading, Wiki};
pub use exchange::recorded::{BasePage, Coverage, Recorded};
pub use exchange::request::{FetchKind, Key, Lane, Recall, Request};
pub use exchange::web_url::{BadUrl, WebUrl};
pub use removal::{Cause, LeftOut, Removal};
pub use schedule::{Alarm, Cadence, Handover};
pub use seed::{DepthRule, PageRules, Reach, Scope, Seed, SeedOutcome, SitemapBounds};
pub use settings::{
    BasicAuth, ClientCertificate, HeaderValue, HostLimits, HostRules, InputFile, Limits, Rules, RunConfig,
};
pub use target::Target;
pub use webhook::{Signing, Webhook, WebhookAddress, WebhookCall};
