//! Conversions run in child processes, which are copies of this program.
//!
//! On a malformed file a parser may overflow its stack, loop or allocate without end, and only a process contains all
//! three. A child converts one document after another, so a page costs two messages and no start of a process.
//! [`parent`] and [`child`] are the two ends of the [`protocol`].

mod child;
mod job;
mod parent;
mod protocol;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, io, process};

use pgtrawl_model::Media;

use crate::ocr::{Recognition, Recognitions, Scan};
use crate::plain;
use crate::text::{Conversion, ConverterFailure, Input, Unconvertible};
use job::{Job, Outcome, Product};
use parent::ConverterProcess;

/// A child keeps the memory that it once needed, so only one that read a small page is used again.
const MAX_REUSE_BYTES: usize = 4 << 20;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
static IDLE: Mutex<Vec<ConverterProcess>> = Mutex::new(Vec::new());

/// No converter could be started, which says nothing about the document.
#[derive(Debug, thiserror::Error)]
#[error("cannot start a process to convert documents: {0}; check the limits on memory and processes, then try again")]
pub struct ProcessError(io::Error);

/// Ends the idle children when it is dropped.
#[derive(Debug)]
#[must_use = "keep it until `main` returns"]
pub struct ConverterPool(());

impl Drop for ConverterPool {
    fn drop(&mut self) {
        idle().clear();
    }
}

/// Lets this program convert in child processes. Without it, conversions run on the calling thread.
///
/// In a process that was started as such a child, it serves and then exits. In any other it returns at once.
pub fn serve_conversions() -> ConverterPool {
    if env::args_os().skip(1).eq([protocol::ARGUMENT]) {
        process::exit(child::serve().map_or(1, |()| 0));
    }
    // Linux's link still leads to this very program after an upgrade has replaced the file.
    let program = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
    if let Some(program) = program.or_else(|| env::current_exe().ok()) {
        PROGRAM.get_or_init(|| program);
    }
    ConverterPool(())
}

/// Converts one document. It blocks, for a bounded time, and any number of threads may call it at once.
///
/// A converter that crashes, hangs or is killed gives [`Unconvertible::Failed`].
pub fn extract_text(input: Input) -> Result<Conversion, ProcessError> {
    extract_text_with(input, Recognitions::new())
}

/// [`extract_text`], with what OCR has read of the document's scans.
pub fn extract_text_with(input: Input, recognitions: Recognitions) -> Result<Conversion, ProcessError> {
    Ok(run(&Job::Convert(recognitions), input)?.and_then(|product| match product {
        Product::Text(text) => Ok(text),
        Product::Words(_) => Err(ConverterFailure::Crashed.into()),
    }))
}

/// Has tesseract read one of a document's scans. After a failure, another attempt could succeed.
pub fn recognize(
    input: Input,
    scan: &Scan,
    language: &str,
) -> Result<Result<Recognition, ConverterFailure>, ProcessError> {
    Ok(match run(&Job::Recognize { scan: scan.clone(), language: language.to_owned() }, input)? {
        Ok(Product::Words(words)) => Ok(Recognition::Words(words)),
        Ok(Product::Text(_)) => Err(ConverterFailure::Crashed),
        Err(Unconvertible::Failed(failure)) if failure.is_transient() => Err(failure),
        Err(reason) => Ok(Recognition::Refused(reason.to_string())),
    })
}

fn run(job: &Job, input: Input) -> Result<Outcome, ProcessError> {
    let Some(program) = PROGRAM.get().filter(|_| !plain::is_only_decoded(input)) else { return Ok(job.run(input)) };
    let waiting = idle().pop();
    // What befell a child before this document came is not held against the document.
    if let Some(process) = waiting {
        match run_in(process, job, input) {
            Err(Unconvertible::Failed(failure)) if failure.is_transient() => {}
            outcome => return Ok(outcome),
        }
    }
    Ok(run_in(ConverterProcess::spawn(program).map_err(ProcessError)?, job, input))
}

fn run_in(mut process: ConverterProcess, job: &Job, input: Input) -> Outcome {
    let outcome = process.run(job, input);
    let is_page = matches!(Media::of(input.content_type), Media::Html | Media::Text | Media::Xml);
    if is_page && input.body.len() <= MAX_REUSE_BYTES && !matches!(outcome, Err(Unconvertible::Failed(_))) {
        idle().push(process);
    }
    outcome
}

fn idle() -> MutexGuard<'static, Vec<ConverterProcess>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}
