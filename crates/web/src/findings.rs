//! A run's failures by cause, its broken links, its changes and its events.

use maud::{Markup, html};
use pgtrawl_model::{ChangeKind, printable};
use pgtrawl_store::{Cause, ChangeCounts, Event, Findings};

use crate::link_reports::Report;
use crate::snapshots::LISTED_FINDINGS;
use pgtrawl_pipeline::humanize;
use pgtrawl_pipeline::status::RunStatus;

const MAX_SHOWN_CHARACTERS: usize = 300;

pub(crate) fn sections(status: &RunStatus, findings: &Findings, links: &Report) -> Markup {
    html! {
        (outages(status))
        .columns {
            div { (failures(status.tally.pages.failed, &findings.causes)) (broken_links(links)) (events(&findings.events)) }
            (changes(status, findings))
        }
    }
}

fn outages(status: &RunStatus) -> Markup {
    html! {
        @if !status.outages.is_empty() {
            section {
                h3 { "Stale and suspect" }
                ul.rows {
                    @for group in &status.outages {
                        li {
                            span.badge.held { (if group.is_suspect { "suspect" } else { "stale" }) }
                            div.name { (printable(&humanize::outage(group))) }
                        }
                    }
                }
                p.note { "The view pgtrawl.stale lists each page." }
            }
        }
    }
}

fn failures(failed: u64, causes: &[Cause]) -> Markup {
    html! {
        section {
            h3 { "Failures by cause" }
            @if causes.is_empty() { p.note { "No page has failed." } }
            ul.rows {
                @for cause in causes {
                    li {
                        span.badge.failed { (cause.count) }
                        div {
                            (crawled(&cause.reason))
                            @if cause.stale > 0 { span.note { " (" (cause.stale) " kept from an earlier run)" } }
                            @for url in &cause.examples { code { (crawled(url)) } }
                        }
                    }
                }
            }
            (rest(failed, causes.iter().map(|cause| cause.count).sum(), "failures"))
        }
    }
}

fn broken_links(report: &Report) -> Markup {
    let links = report.as_deref().unwrap_or_default();
    let listed = usize::from(LISTED_FINDINGS);
    let is_cut = links.len() > listed || links.iter().any(|link| link.referrers.len() > listed);
    html! {
        @if report.is_none() || !links.is_empty() {
            section {
                h3 { "Broken links" }
                @if report.is_none() { p.note { "They are being looked for." } }
                ul.rows {
                    @for link in links.iter().take(listed) {
                        li {
                            span.badge.failed title="Pages that have the link" { (link.referrers.len()) }
                            div {
                                (crawled(&link.url)) span.note { " (" (crawled(&link.reason)) ")" }
                                @for referrer in link.referrers.iter().take(listed) { code { "from " (crawled(referrer)) } }
                            }
                        }
                    }
                }
                @if is_cut { p.note { "The command pgtrawl broken-links lists all " (links.len()) ", with every page." } }
            }
        }
    }
}

fn changes(status: &RunStatus, Findings { change_counts, changes, .. }: &Findings) -> Markup {
    let ChangeCounts { added, changed, removed } = *change_counts;
    html! {
        section {
            h3 { "Changes" }
            @if status.run.verified == Some(true) {
                p.note { (added) " added, " (changed) " changed, " (removed) " removed" }
                ul.rows {
                    @for change in changes {
                        @let kind = match change.change {
                            ChangeKind::Added => "added",
                            ChangeKind::Changed => "changed",
                            ChangeKind::Removed => "removed",
                        };
                        li {
                            span.badge.(kind) { (kind) @if let Some(cause) = change.cause { ": " (cause) } }
                            div { @if let Some(title) = &change.title { (crawled(title)) } code { (crawled(&change.url)) } }
                        }
                    }
                }
                (rest(added + changed + removed, changes.len() as u64, "change_history"))
            } @else {
                p.note { "Changes are known once a run is verified." }
            }
        }
    }
}

fn events(events: &[Event]) -> Markup {
    html! {
        section {
            h3 { "Events" }
            @if events.is_empty() { p.note { "No pause, stop or lost worker." } }
            ul.rows {
                @for event in events {
                    li { span.badge { (event.kind) } div { (crawled(&event.message)) code { (humanize::moment(event.at)) } } }
                }
            }
            @if events.len() == usize::from(LISTED_FINDINGS) { p.note { "The view pgtrawl.events has any earlier ones." } }
        }
    }
}

fn rest(total: u64, shown: u64, view: &str) -> Markup {
    html! { @if total > shown { p.note { "And " (total - shown) " more, in the view pgtrawl." (view) "." } } }
}

/// Text that a site chose. The template escapes it, and this keeps it from steering or swamping the page.
pub(crate) fn crawled(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARACTERS) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}
