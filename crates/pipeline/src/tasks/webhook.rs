//! Calls webhooks at least once: a call is stored before it is made, and deleted when it has got a 2xx.

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_fetch::Fetcher;
use pgtrawl_model::{Signing, Webhook, WebhookAddress, WebhookCall};
use pgtrawl_store::{PendingCall, Run, RunState, Store, StoreError, Task, Token, WEBHOOK_TASK};
use pgtrawl_worker::{RunningTask, TaskHandler, TaskOutcome};
use serde::{Deserialize, Serialize};

use crate::progress::Caller;
use crate::run::summary::Summary;

pub const WEBHOOK_SECRET: &str = "PGTRAWL_WEBHOOK_SECRET";
/// A little over a week of them, at 15 minutes apart.
const MAX_ATTEMPTS: u32 = 700;
/// Workers leave a call to the command that stored it for this long.
pub(crate) const HEAD_START: Duration = Duration::from_secs(15);

/// The operator's own, which gets summaries. With `must_be_signed`, a worker without the secret sends nothing.
pub fn summary_webhook(address: WebhookAddress, must_be_signed: bool) -> Webhook {
    let header = "X-Pgtrawl-Signature".to_owned();
    let env = WEBHOOK_SECRET.to_owned();
    let signing = Some(Signing { header, env, is_required: must_be_signed });
    Webhook { address, headers: Default::default(), signing, public_only: false, max_attempts: MAX_ATTEMPTS }
}

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    corpus: &'a str,
    state: RunState,
    problem: Option<&'a str>,
}

/// How a run has ended, or has come to a halt.
pub(crate) struct Announcement<'a> {
    pub(crate) run: &'a Run,
    pub(crate) summary: &'a Summary,
    pub(crate) problem: Option<&'a str>,
}

impl Announcement<'_> {
    /// Workers make it after `delay`.
    pub(crate) fn call(&self, webhook: &Webhook, delay: Duration) -> PendingCall {
        let Self { run, summary, problem } = *self;
        let body = serde_json::json!(Body { summary, corpus: &run.corpus, state: run.state, problem }).to_string();
        let call = WebhookCall { corpus: run.corpus.clone(), webhook: webhook.clone(), body };
        let name = format!("{} {} {} {}", run.id, run.state, run.revision, webhook.address);
        PendingCall { name, call, delay }
    }

    /// For a command, which may have no worker beside it. It also makes the calls that earlier ones had to leave.
    pub(crate) async fn send(
        &self,
        store: &Store,
        fetcher: &Fetcher,
        webhook: &Webhook,
        caller: Caller<'_>,
    ) -> Result<(), StoreError> {
        store.queue_webhook(&self.call(webhook, HEAD_START)).await?;
        let waiting = store.waiting_webhooks(&self.run.corpus).await?;
        for (id, call) in waiting.iter().filter(|(_, call)| call.webhook.address == webhook.address) {
            let result = fetcher.call_webhook(call).await;
            store.settle_webhook(*id, result.is_ok()).await?;
            if let Err(error) = result {
                caller.warn(format_args!(
                    "the webhook at {} failed: {error}; a worker, or the next command with this --webhook, tries again",
                    webhook.address
                ));
                break;
            }
        }
        Ok(())
    }
}

pub(crate) struct Sender(pub(crate) Arc<Fetcher>);

impl std::fmt::Debug for Sender {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Sender")
    }
}

impl TaskHandler for Sender {
    fn kind(&self) -> &'static str {
        WEBHOOK_TASK
    }

    fn run<'a>(&'a self, _: &'a Store, _: Token, task: &'a Task) -> RunningTask<'a> {
        Box::pin(async move {
            let call = WebhookCall::deserialize(&task.payload)?;
            let Err(error) = self.0.call_webhook(&call).await else { return Ok(TaskOutcome::Finished) };
            let WebhookCall { corpus, webhook: Webhook { address, .. }, .. } = call;
            if !error.is_final() {
                return Err(format!("the webhook at {address} failed for {corpus}: {error}").into());
            }
            tracing::error!(corpus, "the webhook at {address} failed, and this call is given up: {error}");
            Ok(TaskOutcome::Finished)
        })
    }

    /// A damaged call would only fail again.
    fn max_failures(&self, task: &Task) -> u32 {
        WebhookCall::deserialize(&task.payload).map_or(1, |call| call.webhook.max_attempts)
    }
}
