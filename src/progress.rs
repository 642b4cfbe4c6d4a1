//! Shows an operation's events: a progress bar on a terminal, and plain lines elsewhere.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pgtrawl_pipeline::humanize::count;
use pgtrawl_pipeline::{Event, Observer};
use pgtrawl_store::Progress;

use crate::console::tell;

const REDRAW: Duration = Duration::from_millis(200);
const LINE_PERIOD: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Display {
    bar: Mutex<Option<ProgressBar>>,
}

impl Observer for Display {
    fn observe(&self, event: Event) {
        let mut bar = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Notice(notice) => tell(notice),
            Event::Warning(warning) => tell(format_args!("warning: {warning}")),
            Event::ProgressEnded => *bar = None,
            Event::Progress(Progress { queued, running, done, failed }, scans) => {
                let mut text = format!("{done} done, {running} running, {queued} queued, {failed} failed");
                if scans > 0 {
                    text += &format!(", {} to read", count(scans, "scanned page"));
                }
                if !io::stderr().is_terminal() {
                    return tell(text);
                }
                let bar = bar.get_or_insert_with(new_bar);
                bar.set_length(queued + running + done + failed + scans);
                bar.set_position(done + failed);
                bar.set_message(text);
            }
        }
    }

    fn progress_period(&self) -> Option<Duration> {
        Some(if io::stderr().is_terminal() { REDRAW } else { LINE_PERIOD })
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {wide_msg}").expect("the template is valid");
    ProgressBar::new(1).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}
