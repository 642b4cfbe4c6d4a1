//! Conversions run in child processes, which are copies of this program.
//!
//! On a malformed file a parser may overflow its stack, loop or allocate without end, and only a process contains all
//! three. A child converts one document after another, so a page costs two messages and no start of a process.
//! [`parent`] and [`child`] are the two ends of the [`protocol`].

mod child;
mod parent;
mod protocol;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, io, process};

use pgtrawl_model::Media;

use crate::converter::{convert, is_parsed};
use crate::text::{Conversion, Input, Unconvertible};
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
    let Some(program) = PROGRAM.get().filter(|_| is_parsed(input.content_type)) else { return Ok(convert(input)) };
    let waiting = idle().pop();
    // What befell a child before this document came is not held against the document.
    if let Some(process) = waiting {
        match convert_in(process, input) {
            Err(Unconvertible::Failed(failure)) if failure.is_transient() => {}
            conversion => return Ok(conversion),
        }
    }
    Ok(convert_in(ConverterProcess::spawn(program).map_err(ProcessError)?, input))
}

fn convert_in(mut process: ConverterProcess, input: Input) -> Conversion {
    let conversion = process.convert(input);
    let is_small_page = Media::of(input.content_type) == Media::Html && input.body.len() <= MAX_REUSE_BYTES;
    if is_small_page && !matches!(conversion, Err(Unconvertible::Failed(_))) {
        idle().push(process);
    }
    conversion
}

fn idle() -> MutexGuard<'static, Vec<ConverterProcess>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}
