//! How fresh a corpus is, in the words of both `status` and the dashboard.

use jiff::Timestamp;
use pgtrawl_store::{CorpusActivity, Schedule};

use crate::humanize::{count, moment, span};

/// Before this, a run that is due is not worth calling late.
const LATE_S: f64 = 5.0;

pub fn last_published(corpus: &CorpusActivity) -> String {
    corpus.published_age_s.map_or_else(|| "never".to_owned(), |age| format!("{} ago", span(age)))
}

pub fn next_run(schedule: &Schedule) -> String {
    match schedule.next_run_at.duration_since(Timestamp::now()).as_secs_f64() {
        ahead if ahead > 0.0 => format!("at {}, in {}", moment(schedule.next_run_at), span(ahead)),
        ahead if -ahead < LATE_S => "due now".to_owned(),
        ahead => format!("{} overdue", span(-ahead)),
    }
}

pub fn problems(corpus: &CorpusActivity) -> impl Iterator<Item = String> {
    let calls = count(corpus.failing_webhooks, "call");
    let webhook = format!("its webhook fails, with {calls} waiting; the workers' logs say why");
    let of_runs = corpus.schedule.as_ref().and_then(|schedule| schedule.problem.clone());
    of_runs.into_iter().chain((corpus.failing_webhooks > 0).then_some(webhook))
}
