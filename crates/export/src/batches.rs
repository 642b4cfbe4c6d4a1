//! Work on a stream of documents: on all cores, in order, and in bounded memory.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Mutex, mpsc};
use std::thread;

use crate::ExportError;

/// A batch is large enough to pay for a database round trip, and small enough to share out evenly.
const BATCH_ITEMS: usize = 256;
const BATCH_BYTES: u64 = 2 << 20;

/// Bytes of unfinished batches for each worker, past which no more are begun. Only large documents reach it.
const BYTES_PER_WORKER: u64 = 8 << 20;

/// Runs `work` on batches of `items` in parallel, and hands the results to `collect` in the items' order.
pub(crate) fn for_each_batch<T: Send, R: Send>(
    mut items: impl Iterator<Item = Result<T, ExportError>>,
    bytes_of: impl Fn(&T) -> u64,
    work: impl Fn(Vec<T>) -> Result<R, ExportError> + Sync,
    mut collect: impl FnMut(R) -> Result<(), ExportError>,
) -> Result<(), ExportError> {
    // One more than there are cores, since some worker is usually waiting for the corpus.
    let workers = thread::available_parallelism().map_or(1, NonZero::get) + 1;
    let (submit, jobs) = mpsc::channel::<(Vec<T>, mpsc::Sender<Result<R, ExportError>>)>();
    let jobs = Mutex::new(jobs);
    let next_job = || jobs.lock().ok()?.recv().ok();

    thread::scope(|scope| {
        // Moved in, so that every way out of this closure lets the workers end.
        let submit = submit;
        let mut unfinished = VecDeque::new();
        let mut unfinished_bytes = 0;
        let mut spawned = 0;
        loop {
            while unfinished.len() < 2 * workers && unfinished_bytes < BYTES_PER_WORKER * workers as u64 {
                let Some((batch, bytes)) = next_batch(&mut items, &bytes_of)? else { break };
                if spawned < workers {
                    spawned += 1;
                    scope.spawn(|| {
                        while let Some((batch, reply)) = next_job() {
                            // Nobody listens once an earlier batch has failed.
                            let _ = reply.send(work(batch));
                        }
                    });
                }
                let (reply, result) = mpsc::channel();
                submit.send((batch, reply)).expect("the receiver outlives the scope");
                unfinished.push_back((result, bytes));
                unfinished_bytes += bytes;
            }
            let Some((result, bytes)) = unfinished.pop_front() else { return Ok(()) };
            collect(result.recv().expect("a worker answers unless it panicked")?)?;
            unfinished_bytes -= bytes;
        }
    })
}

fn next_batch<T>(
    items: &mut impl Iterator<Item = Result<T, ExportError>>,
    bytes_of: impl Fn(&T) -> u64,
) -> Result<Option<(Vec<T>, u64)>, ExportError> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    while batch.len() < BATCH_ITEMS && bytes < BATCH_BYTES {
        let Some(item) = items.next().transpose()? else { break };
        bytes += bytes_of(&item);
        batch.push(item);
    }
    Ok((!batch.is_empty()).then_some((batch, bytes)))
}
