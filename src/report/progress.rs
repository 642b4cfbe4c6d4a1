//! A progress bar on a terminal, and plain lines elsewhere.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pgtrawl_store::Progress;
use tokio::time::sleep;

const REDRAW: Duration = Duration::from_millis(200);
const LINE_PERIOD: Duration = Duration::from_secs(5);
/// Counting a large run costs the database something, so looks are this many times further apart than they take.
const REST_FACTOR: u32 = 30;

/// Shows what `look` sees for as long as `work` runs.
pub(crate) async fn with_progress<T>(work: impl Future<Output = T>, look: impl AsyncFn() -> Option<Progress>) -> T {
    let show = async {
        let bar = io::stderr().is_terminal().then(bar);
        let period = if bar.is_some() { REDRAW } else { LINE_PERIOD };
        let mut rest = period;
        loop {
            sleep(rest).await;
            let began = Instant::now();
            let Some(Progress { queued, running, done, failed }) = look().await else { continue };
            rest = period.max(began.elapsed() * REST_FACTOR);
            let text = format!("{done} done, {running} running, {queued} queued, {failed} failed");
            match &bar {
                Some(bar) => {
                    bar.set_length(queued + running + done + failed);
                    bar.set_position(done + failed);
                    bar.set_message(text);
                }
                None => super::tell(text),
            }
        }
    };
    tokio::select! {
        result = work => result,
        never = show => never,
    }
}

fn bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {wide_msg}").expect("the template is valid");
    ProgressBar::new(1).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}
