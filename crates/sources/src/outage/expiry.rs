//! Keeps a clock for each stand-in, and drops the documents that have stood in for `--max-stale`.

use std::sync::Arc;

use pgtrawl_model::Clock;

use crate::engine::step::Exclusion;
use crate::engine::visit::Visitor;

pub(crate) fn apply(visit: &mut Visitor) {
    if !visit.step.failures.iter().any(|failure| failure.stale) {
        return;
    }
    let source = Arc::clone(&visit.source);
    let history = &source.context.history;
    let step = &mut *visit.step;
    let urls: Vec<String> = step.documents.iter().map(|document| document.url.clone()).collect();
    let mut expired = Vec::new();
    for failure in step.failures.iter_mut().filter(|failure| failure.stale) {
        let failing = history.failure(&failure.url, &failure.reason, source.seed.max_stale_ms);
        let has_expired = failing.until.is_some_and(|until| history.has_passed(until));
        // A failure that names no document is of what they all came from, such as a repository.
        let is_general = !urls.contains(&failure.url);
        let concerns = |url: &str| is_general || url == failure.url;
        let documents = if has_expired { 0 } else { urls.iter().filter(|url| concerns(url)).count() as u64 };
        match step.clocks.iter_mut().find(|clock| clock.name == failure.url) {
            Some(suspicion) => suspicion.documents = documents,
            None => step.clocks.push(Clock { documents, ..history.carried_suspicion(&failure.url).unwrap_or(failing) }),
        }
        if has_expired {
            for document in step.documents.extract_if(.., |document| concerns(&document.url)) {
                expired.push((document.url, Exclusion::Expired(failure.reason.clone())));
                failure.stale = false;
            }
        }
    }
    expired.iter().for_each(|(url, rule)| visit.leave_out(url, rule));
}
