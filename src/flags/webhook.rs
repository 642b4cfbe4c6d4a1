//! Who is told when a run ends.

use pgtrawl_fetch::{FetchSettings, Fetcher, Secret};
use pgtrawl_model::{WebUrl, Webhook, WebhookAddress};
use pgtrawl_pipeline::{Caller, Outcome, WEBHOOK_SECRET, announce, summary_webhook};
use pgtrawl_store::Store;

use super::SummaryFlags;
use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Webhook")]
pub(crate) struct WebhookFlag {
    /// POST the --json summary there when a run ends, signed if PGTRAWL_WEBHOOK_SECRET is set; env:NAME reads a URL that holds a secret from that variable
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
}

impl WebhookFlag {
    pub(crate) fn webhook(&self) -> Result<Option<Webhook>, Error> {
        let Some(text) = &self.webhook else { return Ok(None) };
        // Not a value parser, whose message would quote the value.
        let address = address(text.trim()).map_err(|cause| Error::Usage(format!("--webhook: {cause}")))?;
        let secret = Secret::from_env(WEBHOOK_SECRET).map_err(|error| Error::Usage(error.to_string()))?;
        Ok(Some(summary_webhook(address, secret.is_some())))
    }
}

/// Calls the webhook, prints the summary, and gives the command's result.
pub(crate) async fn conclude(
    store: &Store,
    outcome: Outcome,
    flags: &SummaryFlags,
    caller: Caller<'_>,
) -> Result<(), Error> {
    let calling = async {
        let Some(webhook) = &outcome.webhook else { return Ok(()) };
        let fetcher = Fetcher::new(&FetchSettings { concurrency: 1, ..FetchSettings::default() })?;
        Ok::<_, Error>(announce(store, &fetcher, webhook, &outcome.summary, flags.alarm(), caller).await?)
    };
    let called = caller.unless_stopped(calling).await;
    flags.print(outcome).and(called)
}

fn address(text: &str) -> Result<WebhookAddress, String> {
    if let Some(env) = text.strip_prefix("env:") {
        let is_name = !env.is_empty() && env.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let address = is_name.then(|| WebhookAddress::Secret { env: env.to_owned() });
        return address.ok_or_else(|| "write a variable's name after env:, such as env:WEBHOOK_URL".to_owned());
    }
    let url = WebUrl::parse(text).map_err(|fault| format!("{fault}; write one such as https://example.org/hook"))?;
    let mut authority = text.split(['/', '\\', '?', '#']).skip(1).filter(|part| !part.is_empty()).take(1);
    if authority.any(|authority| authority.contains('@')) {
        return Err("the URL is stored, so it may hold no login; put it in a variable, and write env:NAME".to_owned());
    }
    Ok(WebhookAddress::Url(url))
}
