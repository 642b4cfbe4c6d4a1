//! An explanation as text.

use pgtrawl_model::{ChangeKind, Clock, Subject, printable};
use pgtrawl_store::{PastAttempt, RunState};

use super::{Explanation, Hop, UrlStatus, Via};
use crate::humanize::{self, count};

const MAX_NAMED_SEEDS: usize = 5;

pub fn lines(explanation: &Explanation) -> Vec<String> {
    let mut lines = vec![explanation.url.clone(), format!("  {}", status(explanation))];
    lines.extend(explanation.change.map(|change| format!("  {}", self::change(change))));
    lines.extend(explanation.stale.iter().map(|clock| format!("  {}", stale(clock))));
    lines.extend(
        explanation
            .removal
            .iter()
            .map(|removal| format!("  It was removed ({}): {}.", removal.cause, removal.evidence)),
    );
    lines.extend(explanation.aliases.iter().map(|alias| format!("  It is also served at {alias}")));
    if !explanation.chain.is_empty() {
        lines.extend([String::new(), "The way there:".to_owned()]);
        lines.extend(explanation.chain.iter().map(hop));
        lines
            .extend(explanation.other_seeds.iter().take(MAX_NAMED_SEEDS).map(|seed| format!("  also from     {seed}")));
        if let Some(more @ 1..) = explanation.other_seeds.len().checked_sub(MAX_NAMED_SEEDS) {
            lines.push(format!("  and from      {}", count(more as u64, "more seed")));
        }
    }
    if !explanation.attempts.is_empty() {
        lines.extend([String::new(), "Attempts:".to_owned()]);
        lines.extend(explanation.attempts.iter().map(|past| attempt(past, &explanation.url)));
    }
    lines.extend([
        String::new(),
        format!("From the {} run {} of '{}'.", explanation.state, explanation.run_id, explanation.corpus),
    ]);
    lines.iter().map(|line| printable(line)).collect()
}

fn status(explanation: &Explanation) -> String {
    let goes_on = matches!(explanation.state, RunState::Open | RunState::Stopped);
    match &explanation.status {
        UrlStatus::Document { content_type, bytes, stale_because, .. } => {
            let stale = stale_because.iter().map(|reason| format!(" An earlier run's copy stands in: {reason}."));
            format!("It is a document: {content_type}, {}.{}", count(*bytes, "byte"), stale.collect::<String>())
        }
        UrlStatus::Duplicate { document } => {
            format!("It is a copy of {document}, which is the document; --keep-duplicates keeps both.")
        }
        UrlStatus::Failed { reason } => format!("It failed: {reason}."),
        UrlStatus::Redirects { to, document: Some(document) } if document == to => {
            format!("It redirects to {to}, which is the document")
        }
        UrlStatus::Redirects { to, document: Some(document) } => {
            format!("It redirects to {to}, and ends at {document}")
        }
        UrlStatus::Redirects { to, document: None } => format!("It redirects to {to}; ask `pgtrawl why` about that."),
        UrlStatus::Erased => {
            "It is erased, or has the content of a page that is; `pgtrawl erase --undo` lifts that.".to_owned()
        }
        UrlStatus::Read => "It was read for what it lists or allows, and is no document itself.".to_owned(),
        UrlStatus::Pending if goes_on => "It is queued, and has no final answer yet.".to_owned(),
        UrlStatus::Pending => "It was still queued when the run ended.".to_owned(),
        UrlStatus::PageLimit { max_pages } => {
            format!("It was kept out: its seed reached the page limit of {max_pages} first; raise --max-pages.")
        }
        UrlStatus::Excluded { rule } => format!("It was kept out: {rule}."),
        UrlStatus::Unlinked if explanation.stale.as_ref().is_some_and(|clock| clock.subject == Subject::Kept) => {
            "Its source did not give it in this run.".to_owned()
        }
        UrlStatus::Unlinked if !explanation.complete => "Nothing that has been fetched so far links to it.".to_owned(),
        UrlStatus::Unlinked if explanation.limited => {
            "Nothing links to it among the pages within --max-pages, which a seed reached.".to_owned()
        }
        UrlStatus::Unlinked => {
            "Nothing links to it: it is no seed, and no page that the run fetched names it.".to_owned()
        }
    }
}

fn stale(clock: &Clock) -> String {
    let since = humanize::moment(clock.since);
    let until = clock.until.map(humanize::moment);
    let kept = if clock.subject == Subject::Kept {
        format!("It is still a document: {}. ", clock.evidence)
    } else {
        String::new()
    };
    match until {
        Some(until) if clock.suspect_since.is_some() => {
            format!("{kept}This has lasted since {since}, and is believed from {until}.")
        }
        Some(until) => format!("{kept}It has failed since {since}, and --max-stale ends its copy at {until}."),
        None => format!("{kept}It has failed since {since}."),
    }
}

fn change(change: ChangeKind) -> &'static str {
    match change {
        ChangeKind::Added => "It is new since the previous run.",
        ChangeKind::Changed => "It has changed since the previous run.",
        ChangeKind::Removed => "It was a document in the previous run.",
    }
}

fn hop(Hop { via, url }: &Hop) -> String {
    let via = match via {
        Via::Seed => "the seed",
        Via::Link => "links to",
        Via::Listing => "lists",
        Via::Redirect => "redirects to",
        Via::File => "has the file",
    };
    format!("  {via:<13} {url}")
}

fn attempt(past: &PastAttempt, subject: &str) -> String {
    let status = past.status.map_or_else(|| "answered".to_owned(), |status| format!("HTTP {status}"));
    let answer = match (&past.reason, &past.location, &past.content_type) {
        (Some(reason), ..) => reason.clone(),
        // A folder's answers only borrow the form of HTTP's.
        _ if past.url.starts_with("file://") => if past.url.ends_with('/') { "listed" } else { "read" }.to_owned(),
        _ if past.status == Some(304) => format!("{status}, unchanged"),
        (_, Some(location), _) => format!("{status} to {location}"),
        (_, _, Some(content_type)) => format!("{status}, {content_type}"),
        _ => status,
    };
    let of = if past.url == subject { String::new() } else { format!(" ({})", past.url) };
    match past.attempt {
        0 if past.reason.is_some() => format!("  not requested: {answer}{of}"),
        0 => format!("  not requested, since an earlier run's answer still holds{of}"),
        number => format!("  {number}. {}, {:.0} ms: {answer}{of}", humanize::moment(past.started_at), past.elapsed_ms),
    }
}
