//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_model::printable;

use crate::exit::Error;

static SPEAKS_JSON: AtomicBool = AtomicBool::new(false);

/// Makes every later line on standard error a JSON object, as the logs are.
pub(crate) fn speak_json() {
    SPEAKS_JSON.store(true, Ordering::Relaxed);
}

/// Prints a line of a result.
pub(crate) fn say(text: impl Display) -> Result<(), Error> {
    write(&format!("{text}\n")).map(drop)
}

/// Prints a line of JSON for each row. False if the reader has gone away.
pub(crate) fn say_json_lines(rows: &[impl serde::Serialize]) -> Result<bool, Error> {
    write(&rows.iter().map(|row| serde_json::json!(row).to_string() + "\n").collect::<String>())
}

/// False if the reader has gone away, as `head` does.
pub(crate) fn write(text: &str) -> Result<bool, Error> {
    let mut output = io::stdout().lock();
    reached_reader(output.write_all(text.as_bytes()).and_then(|()| output.flush()))
}

/// What the result of a write to standard output means.
pub(crate) fn reached_reader(written: io::Result<()>) -> Result<bool, Error> {
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::Failed(format!("cannot write to standard output: {error}; send it elsewhere"))),
    }
}

/// Prints one line for the operator.
pub(crate) fn tell(text: impl Display) {
    let mut line = printable(&text.to_string());
    if SPEAKS_JSON.load(Ordering::Relaxed) {
        let level = if line.starts_with("error:") {
            "ERROR"
        } else if line.starts_with("warning:") {
            "WARN"
        } else {
            "INFO"
        };
        let now = jiff::Timestamp::now();
        line = serde_json::json!({"timestamp": now, "level": level, "fields": {"message": line}}).to_string();
    }
    // There is nowhere left to report this write's failure.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
