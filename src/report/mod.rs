//! What commands print. Results go to standard output, and everything else to standard error.

mod progress;
pub(crate) mod status;
pub(crate) mod story;
mod summary;
pub(crate) mod table;
pub(crate) mod time;

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use pgtrawl_export::Exported;
use pgtrawl_model::printable;

use crate::exit::Error;
pub(crate) use progress::with_progress;
pub(crate) use summary::Summary;

static SPEAKS_JSON: AtomicBool = AtomicBool::new(false);

/// Makes every later line on standard error a JSON object, as the logs are.
pub(crate) fn speak_json() {
    SPEAKS_JSON.store(true, Ordering::Relaxed);
}

/// Prints a result. A reader that has gone away, such as `head`, is no error.
pub(crate) fn say(text: impl Display) {
    let _ = writeln!(io::stdout(), "{text}");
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
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// "1 seed", "2 seeds".
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn unconverted(exported: &Exported) {
    for document in &exported.unconverted {
        tell(format_args!("warning: kept {} as it was served: {}", document.url, document.reason));
    }
}

pub(crate) fn every_seed_failed() -> Error {
    Error::Failed(
        "every seed failed, and nothing is published; see the reasons above, then run the command again".into(),
    )
}
