//! The program tesseract.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};
use std::thread;

use crate::text::{ConverterFailure, Unconvertible, reason};

const PROGRAM: &str = "tesseract";
/// Finds the columns, and which way is up.
const PAGE_SEGMENTATION: &str = "1";

/// Why this machine cannot read scans.
#[derive(Debug, thiserror::Error)]
pub enum TesseractError {
    #[error("tesseract cannot be run ({0}); install it, as with `apt install tesseract-ocr`, and ingest again")]
    Missing(io::Error),
    #[error("tesseract lacks the language {0}; install it, as with `apt install tesseract-ocr-{0}`, and ingest again")]
    Language(String),
}

/// Whether tesseract is on the `PATH`, with each of these languages. It would pass over a missing one in silence.
pub fn check_tesseract(languages: &str) -> Result<(), TesseractError> {
    let output =
        Command::new(PROGRAM).arg("--list-langs").stdin(Stdio::null()).output().map_err(TesseractError::Missing)?;
    let installed = String::from_utf8_lossy(&output.stdout);
    let missing = languages.split_terminator('+').find(|language| !installed.lines().any(|line| line == *language));
    missing.map_or(Ok(()), |language| Err(TesseractError::Language(language.to_owned())))
}

/// The table of words for a page of a picture file, counted from 1.
pub(super) fn read(picture: &[u8], page: u32, languages: &str) -> Result<String, Unconvertible> {
    // A failure to start or a signal says nothing about the picture.
    let output = run(picture, page, languages).ok().filter(|output| output.status.code().is_some());
    let output = output.ok_or(ConverterFailure::Killed)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Unconvertible::Malformed(reason(format!("tesseract says: {}", said.trim()))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn run(picture: &[u8], page: u32, languages: &str) -> io::Result<Output> {
    let mut child = Command::new(PROGRAM)
        .args(["stdin", "stdout", "-l", languages, "--psm", PAGE_SEGMENTATION, "-c", "tessedit_create_tsv=1", "-c"])
        .arg(format!("tessedit_page_number={}", page - 1))
        // Pages are read side by side, and its threads would only spin against each other.
        .env("OMP_THREAD_LIMIT", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let stdin = child.stdin.take();
    thread::scope(|scope| {
        // If it stops reading, its exit status says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(picture)));
        child.wait_with_output()
    })
}
