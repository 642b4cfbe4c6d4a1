//! A caller's webhook. The workers that deliver the operator's deliver it too.

use pgtrawl_model::{Signing, Webhook, WebhookAddress};
use pgtrawl_store::Subscription;
use serde_json::{Map, Value};

use crate::error::ApiError;
use crate::fields::{Fields, invalid, not_offered};
use crate::page_options::address;
use crate::state::ApiOptions;

/// Signs callers' webhooks. With the operator's own secret, a caller could forge messages to the operator's receivers.
pub const WEBHOOK_SECRET: &str = "PGTRAWL_API_WEBHOOK_SECRET";
const EVENTS: [&str; 3] = ["started", "completed", "failed"];
const MAX_METADATA_BYTES: usize = 16 << 10;
/// These attempts span about half an hour.
const MAX_ATTEMPTS: u32 = 12;

pub(crate) fn subscription(fields: &Fields, operator: &ApiOptions) -> Result<Option<Subscription>, ApiError> {
    // Without a list of events, a caller expects one for each page.
    let no_pages = || {
        let instead =
            "give {\"url\": URL, \"events\": [\"completed\", \"failed\"]}, and read the pages from the status";
        not_offered("the webhook event `page`", instead)
    };
    match fields.get("webhook")? {
        None => return Ok(None),
        Some(Value::String(url)) if url.trim().is_empty() => return Ok(None),
        Some(Value::String(url)) => return address(&url, operator.allow_private).and(Err(no_pages())),
        Some(_) => {}
    }
    let fields = fields.object("webhook")?;
    let url = address(&fields.required::<String>("url")?, operator.allow_private)?;
    fields.refuse(&[("headers", "a webhook is stored, and no secret may be; check its signature instead")])?;
    let events = fields.texts("events")?;
    if events.is_empty() || events.iter().any(|event| event == "page") {
        return Err(no_pages());
    } else if !events.iter().all(|event| EVENTS.contains(&event.as_str())) {
        return Err(invalid("events", format!("choose from {}", EVENTS.join(", "))));
    }
    let metadata = Value::from(fields.get::<Map<String, Value>>("metadata")?.unwrap_or_default()).to_string();
    if metadata.len() > MAX_METADATA_BYTES {
        return Err(invalid("metadata", "give at most 16 KiB"));
    }
    let header = "X-Firecrawl-Signature".to_owned();
    let env = WEBHOOK_SECRET.to_owned();
    let webhook = Webhook {
        address: WebhookAddress::Url(url),
        headers: Default::default(),
        signing: Some(Signing { header, env, is_required: operator.signs_webhooks }),
        public_only: !operator.allow_private,
        max_attempts: MAX_ATTEMPTS,
    };
    Ok(Some(Subscription { webhook, events, metadata }))
}
