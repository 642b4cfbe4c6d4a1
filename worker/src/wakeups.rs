//! Lets the process that holds a worker spare itself and that worker their polls. Nothing depends on being heard.

use pgtrawl_store::RunNo;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Notify, broadcast};

const MAX_UNHEARD: usize = 256;

#[derive(Debug)]
pub struct Wakeups {
    pub(crate) run_opened: Notify,
    walk_ended: broadcast::Sender<RunNo>,
}

/// Hears of the runs that the worker stops planning from now on.
#[derive(Debug)]
pub struct Walks(broadcast::Receiver<RunNo>);

impl Default for Wakeups {
    fn default() -> Self {
        Self { run_opened: Notify::new(), walk_ended: broadcast::Sender::new(MAX_UNHEARD) }
    }
}

impl Wakeups {
    pub fn announce_run(&self) {
        self.run_opened.notify_one();
    }

    pub fn walks(&self) -> Walks {
        Walks(self.walk_ended.subscribe())
    }

    pub(crate) fn announce_end(&self, run: RunNo) {
        // It fails only if nobody listens.
        drop(self.walk_ended.send(run));
    }
}

impl Walks {
    /// Never returns if another worker plans `run`.
    pub async fn end_of(&mut self, run: RunNo) {
        loop {
            match self.0.recv().await {
                Ok(ended) if ended == run => return,
                Ok(_) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => std::future::pending().await,
            }
        }
    }
}
