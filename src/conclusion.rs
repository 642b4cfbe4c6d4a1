//! The end that `ingest` and `finalize` share: verify, publish, write the files, prune, and sum up.

use std::time::Instant;

use pgtrawl_finalizer::{Checks, Delivery, Verdict, deliver, finalize};
use pgtrawl_model::Difference;
use pgtrawl_store::{ArchiCatalog, Run, RunState, Store};

use crate::exit::Error;
use crate::flags::{OutputFlags, SummaryFlags};
use crate::report::{self, Summary};

const MAX_LISTED_DIFFERENCES: usize = 1000;

/// How a finished run is to be treated.
pub(crate) struct Conclusion<'a> {
    pub(crate) checks: Checks<'a>,
    pub(crate) output: &'a OutputFlags,
    pub(crate) archi: Option<&'a ArchiCatalog>,
    pub(crate) keep_runs: u32,
    pub(crate) summary: &'a SummaryFlags,
    /// When the command began, if it made the run. Otherwise the run's own time is reported.
    pub(crate) began: Option<Instant>,
}

impl Conclusion<'_> {
    /// `run` has no work left that a worker would do now.
    pub(crate) async fn reach(&self, store: &Store, run: &Run) -> Result<(), Error> {
        let totals = store.totals(run.no).await?;
        let mut summary = Summary::of_run(run, &totals);
        let verdict = match run.state {
            RunState::Stopped | RunState::Cancelled | RunState::Failed => Err(unpublishable(run)),
            RunState::Open | RunState::Held | RunState::Published => {
                if self.output.out.is_some() && run.state != RunState::Published {
                    store.set_owes_files(run.no, true).await?;
                }
                Ok(finalize(store, run, &totals, self.checks).await?)
            }
        };
        if let Ok(Verdict::Published(counts) | Verdict::Held(counts)) = verdict {
            summary.note_changes(counts);
        }
        let result = match verdict {
            Ok(Verdict::Published(_)) => Ok(self.write_files(store, run).await?),
            Ok(Verdict::Held(counts)) => Err(Error::Stopped(format!(
                "the run is held, and nothing is published: it would remove {} of the corpus's {} documents. If that \
                 is right, run the command again with --allow-removals; if these sources are a different collection, \
                 give them their own --corpus",
                counts.removed,
                counts.removed + totals.documents - counts.added,
            ))),
            Ok(Verdict::Differs(differences)) => Err(differs(&differences)),
            Ok(Verdict::EverySeedFailed) => Err(report::every_seed_failed()),
            Ok(Verdict::Cancelled) => Err(unpublishable(&store.run(run.no).await?)),
            Err(error) => Err(error),
        };
        store.prune(&run.corpus, self.keep_runs).await?;
        summary.elapsed_s = self.began.map_or(run.elapsed_s, |began| began.elapsed().as_secs_f64());
        summary.print(self.summary, result)
    }

    async fn write_files(&self, store: &Store, run: &Run) -> Result<(), Error> {
        if let Some(out) = &self.output.out {
            let delivery = Delivery { out, format: self.output.format, since: None, archi: self.archi };
            report::unconverted(&deliver(store, run, delivery).await?);
        }
        Ok(())
    }
}

fn unpublishable(run: &Run) -> Error {
    let reason = run.reason.as_deref().unwrap_or("no reason was given");
    match run.state {
        RunState::Stopped => Error::Stopped(format!(
            "the run stopped, and nothing is published: {reason}. Run the same `ingest` or `enqueue` again, or \
             `pgtrawl resume`, to carry on where it stopped"
        )),
        _ if reason.starts_with("verification") => Error::Differs(format!("the run failed: {reason}; start a new one")),
        state => Error::Failed(format!("the run is {state}: {reason}; start a new one with `ingest` or `enqueue`")),
    }
}

pub(crate) fn differs(differences: &[Difference]) -> Error {
    differences.iter().take(MAX_LISTED_DIFFERENCES).for_each(report::tell);
    Error::Differs(format!(
        "verification failed: the run and the sequential manifest differ at {}, and nothing is published. \
         `pgtrawl why URL` tells each one's story; ingest again to start a new run",
        report::count(differences.len() as u64, "URL")
    ))
}
