//! Calls webhooks at least once: a call is stored before it is made, and deleted when it has got a 2xx.

use std::sync::Arc;
use std::time::Duration;

use pgtrawl_fetch::Fetcher;
use pgtrawl_model::{Signing, Webhook, WebhookAddress, WebhookCall};
use pgtrawl_store::{PendingCall, Run, RunState, Store, StoreError, Task, Token, WEBHOOK_TASK};
use pgtrawl_worker::{RunningTask, TaskHandler, TaskOutcome};
use serde::Serialize;

use crate::progress::Caller;
use crate::run::summary::Summary;

pub const WEBHOOK_SECRET: &str = "PGTRAWL_WEBHOOK_SECRET";
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(15 * 60);
/// A little over a week.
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

    fn concurrency(&self) -> usize {
        4
    }

    fn run<'a>(&'a self, _: &'a Store, _: Token, task: Task) -> RunningTask<'a> {
        Box::pin(async move {
            let call: WebhookCall = match serde_json::from_value(task.payload) {
                Ok(call) => call,
                Err(error) => {
                    tracing::error!("giving up a webhook's call, which is damaged: {error}");
                    return TaskOutcome::Finished;
                }
            };
            let Err(error) = self.0.call_webhook(&call).await else { return TaskOutcome::Finished };
            let WebhookCall { corpus, webhook: Webhook { address, max_attempts, .. }, .. } = call;
            if task.attempts + 1 >= max_attempts || error.is_final() {
                tracing::error!(corpus, "the webhook at {address} failed, and this call is given up: {error}");
                return TaskOutcome::Finished;
            }
            let wait = retry_delay(task.attempts);
            tracing::warn!(corpus, "the webhook at {address} failed: {error}; trying again in {wait:?}");
            TaskOutcome::RetryIn(wait)
        })
    }
}

fn retry_delay(attempts: u32) -> Duration {
    LONGEST_RETRY.min(FIRST_RETRY.saturating_mul(2_u32.saturating_pow(attempts)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_tried_for_a_week() {
        let days = (0..MAX_ATTEMPTS - 1).map(retry_delay).sum::<Duration>().as_secs() / 86_400;
        assert_eq!((retry_delay(0).as_secs(), retry_delay(3).as_secs(), days), (1, 8, 7));
    }
}
