//! Stores answers in batches while the next requests run.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use pgtrawl_fetch::Reservation;
use pgtrawl_store::{Outcome, RunNo, StoreError};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::sleep;

use crate::session::Session;

/// Bounds what waits to be stored. When it is full, requests wait.
const ROOM_KIB: u32 = 8 << 10;
/// Even a small answer takes this much room, which bounds how many a kill can lose.
const MIN_KIB: u32 = 32;
/// Half of what there is room for, so that the next batch can gather while one is stored.
const BATCH: usize = 128;
/// How long a batch may gather while the worker has other jobs. A call costs Postgres as much as several answers do.
const LINGER: Duration = Duration::from_millis(30);
/// The same where no other worker can be waiting for the jobs that it leads to.
const LONE_LINGER: Duration = Duration::from_millis(50);

pub(crate) struct Record {
    run: RunNo,
    outcome: Outcome,
    _memory: (Option<OwnedSemaphorePermit>, Reservation),
}

pub(crate) struct Inbox {
    records: mpsc::UnboundedSender<Record>,
    room: Arc<Semaphore>,
}

pub(crate) fn channel() -> (Inbox, mpsc::UnboundedReceiver<Record>) {
    let (records, receiver) = mpsc::unbounded_channel();
    (Inbox { records, room: Arc::new(Semaphore::new(ROOM_KIB as usize)) }, receiver)
}

impl Inbox {
    pub(crate) async fn send(&self, run: RunNo, outcome: Outcome, reservation: Reservation) {
        let bytes: usize = outcome.attempt.bodies.iter().map(|body| body.zstd.len()).sum();
        let kib = u32::try_from(bytes >> 10).unwrap_or(ROOM_KIB).clamp(MIN_KIB, ROOM_KIB);
        let room = Arc::clone(&self.room).acquire_many_owned(kib).await.ok();
        if self.records.send(Record { run, outcome, _memory: (room, reservation) }).is_err() {
            tracing::info!("the recorder has failed, so the answer is not stored and the job goes back on the queue");
        }
    }
}

/// Runs until the last job has sent its outcome.
pub(crate) async fn record(
    session: Arc<Session>,
    mut records: mpsc::UnboundedReceiver<Record>,
) -> Result<(), StoreError> {
    let _ends_session = session.draining.clone().drop_guard();
    let mut batch = Vec::new();
    let mut is_supplied = session.is_supplied.subscribe();
    while records.recv_many(&mut batch, BATCH).await > 0 {
        if batch.len() < BATCH && batch.iter().all(|record| !record.outcome.attempt.refused) {
            let mut linger = pin!(sleep(if session.outlook.borrow().is_alone { LONE_LINGER } else { LINGER }));
            while let room @ 1.. = BATCH - batch.len() {
                tokio::select! {
                    biased;
                    1.. = records.recv_many(&mut batch, room) => {}
                    () = &mut linger => break,
                    _ = is_supplied.wait_for(|is_supplied| !is_supplied) => break,
                }
            }
        }
        batch.sort_by_key(|record| record.run);
        for of_one_run in batch.chunk_by(|a, b| a.run == b.run) {
            let outcomes: Vec<&Outcome> = of_one_run.iter().map(|record| &record.outcome).collect();
            session.store.record(session.identity.token, session.identity.first, of_one_run[0].run, &outcomes).await?;
        }
        batch.clear();
        session.recorded.send_replace(());
    }
    Ok(())
}
