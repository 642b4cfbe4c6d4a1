//! Why an operation ends without its result.

use pgtrawl_enqueuer::EnqueueError;
use pgtrawl_export::ExportError;
use pgtrawl_finalizer::FinalizeError;
use pgtrawl_model::Difference;
use pgtrawl_reference::NetworkError;
use pgtrawl_store::{RunState, StoreError};
use uuid::Uuid;

use crate::cadence::CadenceError;
use crate::humanize::count;

#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    #[error("the corpus '{corpus}' has no run; {}", choose_from(.others))]
    NoRun { corpus: String, others: Vec<String> },
    #[error("the corpus '{corpus}' has no published run (its latest is {state}); finish one first")]
    Unpublished { corpus: String, state: RunState },
    #[error(
        "'{name}' is no published run or pin of the corpus '{corpus}'{}; a run that is not pinned is pruned after \
         --keep-runs others, and `pgtrawl status --all` lists those that are kept",
        if .pins.is_empty() { String::new() } else { format!(" (its pins are {})", .pins.join(", ")) }
    )]
    UnknownRun { corpus: String, name: String, pins: Vec<String> },
    #[error("the pin '{name}' is on the earlier run {id}; choose another name, or `pgtrawl unpin` it first")]
    PinTaken { name: String, id: Uuid },
    #[error("the corpus '{corpus}' has no consumer '{consumer}'; `pgtrawl status` lists those that it has")]
    UnknownConsumer { corpus: String, consumer: String },
    #[error("{url} is no document of the corpus '{corpus}'; `pgtrawl why` tells what became of it")]
    NoDocument { corpus: String, url: String },
    /// A reader's query, labels or limit, with what would do.
    #[error("{0}")]
    BadQuestion(String),
    #[error(
        "'{0}' is no document of the corpus, no file in its folders, and no address such as https://example.org/page"
    )]
    NoPage(String),
    #[error("no kept run of any corpus has {0}, so nothing was erased; `pgtrawl ls` lists the URLs of the documents")]
    NothingToErase(String),
    #[error("{0} is not erased; give the URL as `erase` printed it")]
    NotErased(String),
    #[error(
        "no one source claims {0}, though those on its host have labels, so nobody can say who may read it; add it to the \
         sources with labels of its own, and ingest"
    )]
    Unclaimed(String),
    #[error(
        "the folder {} is a source of this corpus, so its export would be read as documents the next night; choose another \
         --out",
        .0.display()
    )]
    OutputIsSource(std::path::PathBuf),
    #[error(
        "the corpus '{0}' has an unfinished run, which a refresh would undo; let it finish, or `pgtrawl cancel` it, then \
         refresh"
    )]
    Unsettled(String),
    #[error("cannot write the batch to a temporary file: {0}; free some space, or set TMPDIR")]
    Spool(std::io::Error),
    #[error("the rows are written, but archi has not embedded them: {0}")]
    ArchiEmbed(crate::run::archi_embed::EmbedError),
    #[error(
        "the corpus '{0}' has an unfinished run, whose failures are not all known; finish it with the command that \
         began it, or `pgtrawl cancel` it, then retry"
    )]
    Busy(String),
    #[error("the run {id} is not finished ({} left); {advice}", count(*.jobs, "job"))]
    Unfinished { id: Uuid, jobs: u64, advice: String },
    #[error("the run cannot finish: {0}, then finalize again")]
    Stranded(String),
    #[error(
        "the run stopped, and nothing is published: {0}. Run the same `ingest` or `enqueue` again, or `pgtrawl \
         resume`, to carry on where it stopped"
    )]
    Stopped(String),
    #[error(
        "the run is held, and nothing is published: it would remove {removed} of the corpus's {documents} documents. \
         If that is right, run the command again with --allow-removals, or wait for the end of the --grace; if these \
         sources are a different collection, give them their own --corpus"
    )]
    Held { removed: u64, documents: u64 },
    #[error(
        "nothing is written: it would remove {removed} of the folder's {documents} documents, and `sequential` cannot \
         tell that from an outage. If it is right, run the command again with --allow-removals"
    )]
    FolderHeld { removed: u64, documents: u64 },
    #[error(
        "verification failed: the run and the sequential manifest differ at {}, and nothing is published. `pgtrawl why \
         URL` tells each one's story; ingest again to start a new run",
        count(.0.len() as u64, "URL")
    )]
    Differs(Vec<Difference>),
    /// An earlier command found the differences.
    #[error("the run failed: {0}; start a new one")]
    Unverified(String),
    #[error("the run is {state}: {reason}; start a new one with `ingest` or `enqueue`")]
    Ended { state: RunState, reason: String },
    #[error("every seed failed, and nothing is published; see the reasons above, then run the command again")]
    EverySeedFailed,
    #[error("the corpus '{corpus}' has no schedule; {}", choose_schedule(.others))]
    NoSchedule { corpus: String, others: Vec<String> },
    #[error("{name} is no source of the schedule of '{corpus}'; `pgtrawl status` lists those that it has")]
    NotScheduled { corpus: String, name: String },
    #[error("the schedule of '{0}' would have no source left; to end it, run `pgtrawl unschedule` without sources")]
    LastSource(String),
    #[error(
        "{heir} may find the pages of {removed}, and would publish them with other labels; add it again with an `exclude` \
         for them, or store the whole schedule anew"
    )]
    WouldRelabel { removed: String, heir: String },
    #[error("another command has just changed the schedule of '{0}'; run this one again")]
    ScheduleChanged(String),
    #[error("its task is damaged ({0}); `pgtrawl finalize` publishes the run")]
    DamagedTask(serde_json::Error),
    #[error(transparent)]
    Cadence(#[from] CadenceError),
    /// The caller asked for it.
    #[error("interrupted; run the same command again to carry on")]
    Interrupted,
    #[error(transparent)]
    Enqueue(#[from] EnqueueError),
    #[error(transparent)]
    Network(#[from] NetworkError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error(transparent)]
    Finalize(#[from] FinalizeError),
}

fn choose_schedule(scheduled: &[String]) -> String {
    if scheduled.is_empty() { "`pgtrawl schedule` gives it one".to_owned() } else { choose_from(scheduled) }
}

fn choose_from(corpora: &[String]) -> String {
    match corpora {
        [] => "start one with `pgtrawl ingest` or `pgtrawl enqueue`".to_owned(),
        names => format!("choose one of these with --corpus: {}", names.join(", ")),
    }
}
