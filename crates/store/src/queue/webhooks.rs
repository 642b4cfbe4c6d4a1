//! Calls of webhooks that are still to be made.

use std::time::Duration;

use pgtrawl_model::WebhookCall;

use crate::connection::json;
use crate::{Store, StoreError};

/// The kind of task whose payload is a [`WebhookCall`].
pub const WEBHOOK_TASK: &str = "webhook";

impl Store {
    /// Workers make the call after `delay`. It adds nothing while one of that name waits.
    pub async fn queue_webhook(&self, name: &str, call: &WebhookCall, delay: Duration) -> Result<(), StoreError> {
        let sql = "select pgtrawl.add_task($1, $2, null, $3::jsonb, now() + pgtrawl.milliseconds($4))";
        self.rows(sql, &[&WEBHOOK_TASK, &name, &json(call), &(delay.as_millis() as i64)]).await.map(drop)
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
