//! Keeps a clock for each stand-in, and drops the documents that have stood in for `--max-stale`.

use crate::engine::source::Source;
use crate::engine::step::{Exclusion, Note, Step};

pub(crate) fn apply(step: &mut Step, source: &Source) {
    let (context, max_stale_ms) = (&source.context, source.seed.max_stale_ms);
    let urls: Vec<String> =
        step.documents.iter().filter(|_| !step.failures.is_empty()).map(|document| document.url.clone()).collect();
    for failure in step.failures.iter_mut().filter(|failure| failure.stale) {
        let failing = context.history.failure(&failure.url, &failure.reason, max_stale_ms);
        let has_expired = failing.until.is_some_and(|until| until <= context.history.now);
        // A failure that names no document is of what they all came from, such as a repository.
        let is_general = !urls.contains(&failure.url);
        let concerns = |url: &str| is_general || url == failure.url;
        let documents = if has_expired { 0 } else { urls.iter().filter(|url| concerns(url)).count() as u64 };
        match step.clocks.iter_mut().find(|clock| clock.name == failure.url) {
            Some(suspicion) => suspicion.documents = documents,
            None => step.clocks.push(pgtrawl_model::Clock { documents, ..failing }),
        }
        if has_expired {
            for document in step.documents.extract_if(.., |document| concerns(&document.url)) {
                if context.traces(&document.url) {
                    step.notes.push((document.url, Note::Excluded(Exclusion::Expired(failure.reason.clone()))));
                }
                failure.stale = false;
            }
        }
    }
}
