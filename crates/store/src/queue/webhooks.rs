//! Calls of webhooks that are still to be made.

use std::time::Duration;

use pgtrawl_model::WebhookCall;

use crate::connection::json;
use crate::{Store, StoreError};

/// The kind of task whose payload is a [`WebhookCall`].
pub const WEBHOOK_TASK: &str = "webhook";

/// A call that is to be stored.
#[derive(Clone, Debug)]
pub struct PendingCall {
    pub name: String,
    pub call: WebhookCall,
    /// Workers make it after this long.
    pub delay: Duration,
}

impl Store {
    /// It takes the place of a call of that name which still waits.
    pub async fn queue_webhook(&self, PendingCall { name, call, delay }: &PendingCall) -> Result<(), StoreError> {
        let sql = "insert into pgtrawl.tasks (kind, name, payload, due_at)
                   values ($1, $2, $3::jsonb, now() + pgtrawl.milliseconds($4))
                   on conflict (kind, name) do update set payload = excluded.payload, due_at = excluded.due_at
                   where tasks.holder is null and tasks.attempts = 0";
        self.rows(sql, &[&WEBHOOK_TASK, name, &json(call), &(delay.as_millis() as i64)]).await.map(drop)
    }

    /// A corpus's calls that no worker holds, oldest first, for a command that makes them itself.
    pub async fn waiting_webhooks(&self, corpus: &str) -> Result<Vec<(i64, WebhookCall)>, StoreError> {
        let sql = "select to_json(array(select json_build_array(id, payload) from pgtrawl.tasks
                   where kind = $1 and holder is null and payload ->> 'corpus' = $2 order by id))";
        self.parsed(sql, &[&WEBHOOK_TASK, &corpus]).await
    }

    /// Notes how such an attempt went.
    pub async fn settle_webhook(&self, id: i64, is_delivered: bool) -> Result<(), StoreError> {
        let sql = if is_delivered {
            "delete from pgtrawl.tasks where id = $1"
        } else {
            "update pgtrawl.tasks set attempts = attempts + 1, due_at = now() where id = $1"
        };
        self.rows(sql, &[&id]).await.map(drop)
    }
}
