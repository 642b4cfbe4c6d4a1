//! Schedules, and how fresh each corpus is, as text.

use pgtrawl_model::printable;
use pgtrawl_pipeline::status::freshness;
use pgtrawl_store::{CorpusActivity, Schedule, Store};

use super::table;
use crate::console;
use crate::exit::Error;

const MAX_LISTED_SOURCES: usize = 10;

/// The answer of a command that has changed a schedule.
pub(crate) async fn print(
    store: &Store,
    corpus: &str,
    schedule: &Schedule,
    line: &str,
    json: bool,
) -> Result<(), Error> {
    if !store.activity(0).await?.workers.iter().any(|worker| worker.only_run.is_none()) {
        console::tell("warning: no worker is live, and nothing runs without one; start `pgtrawl worker`");
    }
    if json {
        let mut object = serde_json::json!(schedule);
        object["corpus"] = corpus.into();
        console::say(object)
    } else {
        console::say(format_args!("{line}; its next run is {}", freshness::next_run(schedule)))
    }
}

pub(super) fn lines(corpora: &[CorpusActivity]) -> Vec<String> {
    let row = |corpus: &CorpusActivity| {
        let of_schedule = |text: fn(&Schedule) -> String| corpus.schedule.as_ref().map_or_else(|| "-".to_owned(), text);
        vec![
            corpus.corpus.clone(),
            freshness::last_published(corpus),
            of_schedule(|schedule| schedule.description.clone()),
            of_schedule(freshness::next_run),
        ]
    };
    let mut lines = table::lines(&["CORPUS", "LAST PUBLISHED", "SCHEDULE", "NEXT RUN"], corpora.iter().map(row));
    for corpus in corpora {
        if let Some(Schedule { sources, .. }) = &corpus.schedule {
            lines.push(printable(&format!("{} is scheduled with:", corpus.corpus)));
            lines.extend(sources.iter().take(MAX_LISTED_SOURCES).map(|name| format!("  {}", printable(name))));
            let unlisted = sources.len().saturating_sub(MAX_LISTED_SOURCES);
            lines.extend((unlisted > 0).then(|| format!("  and {unlisted} more, which --json lists")));
        }
        lines.extend(freshness::problems(corpus).map(|problem| printable(&format!("{}: {problem}", corpus.corpus))));
    }
    lines
}
