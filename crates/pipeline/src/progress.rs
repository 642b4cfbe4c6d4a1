//! The two things that pass between an operation and its caller while it runs: events out, and a stop in.

use std::time::{Duration, Instant};

use pgtrawl_store::{OCR_TASK, Progress, Run, Store};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::error::PipelineError;

/// Counting a large run costs the database something, so counts are this many times further apart than they take.
const REST_FACTOR: u32 = 30;

#[derive(Debug)]
pub enum Event {
    Notice(String),
    Warning(String),
    /// With the number of scanned pages that wait for OCR.
    Progress(Progress, u64),
    /// The fetching that [`Event::Progress`] told of is over.
    ProgressEnded,
}

pub trait Observer: Sync {
    fn observe(&self, event: Event);

    /// How often it wants [`Event::Progress`], if at all.
    fn progress_period(&self) -> Option<Duration>;
}

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub observer: &'a dyn Observer,
    /// Workers hand back their jobs when it is cancelled. All other work is simply dropped.
    pub stop: &'a CancellationToken,
}

impl Caller<'_> {
    pub fn notify(self, notice: impl ToString) {
        self.observer.observe(Event::Notice(notice.to_string()));
    }

    pub fn warn(self, warning: impl ToString) {
        self.observer.observe(Event::Warning(warning.to_string()));
    }

    pub async fn unless_stopped<T, E: From<PipelineError>>(
        self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.stop.run_until_cancelled(work).await.unwrap_or_else(|| Err(PipelineError::Interrupted.into()))
    }

    /// Reports how far `run` is for as long as `work` lasts.
    pub async fn watching<T>(self, store: &Store, run: &Run, work: impl Future<Output = T>) -> T {
        let count = || async {
            let counts = tokio::try_join!(store.progress(run.id), store.tasks_left(run.no, &[OCR_TASK]));
            counts
                .map(|(progress, (scans, _))| (progress, scans))
                .inspect_err(|error| tracing::debug!(%error, "cannot count progress"))
                .ok()
        };
        self.reporting(count, work).await
    }

    pub(crate) async fn reporting<T, C>(self, count: impl Fn() -> C, work: impl Future<Output = T>) -> T
    where
        C: Future<Output = Option<(Progress, u64)>>,
    {
        let Some(period) = self.observer.progress_period() else { return work.await };
        let report = async {
            let mut rest = period;
            loop {
                sleep(rest).await;
                let began = Instant::now();
                let Some((progress, scans)) = count().await else { continue };
                rest = period.max(began.elapsed() * REST_FACTOR);
                self.observer.observe(Event::Progress(progress, scans));
            }
        };
        let result = tokio::select! {
            result = work => result,
            never = report => never,
        };
        self.observer.observe(Event::ProgressEnded);
        result
    }
}
