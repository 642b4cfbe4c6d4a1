//! The dashboard's one page: corpora, one run in full, the fleet, and the corpus's other runs.

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};
use pgtrawl_model::printable;
use pgtrawl_store::{Progress, RunActivity, RunState};

use crate::link_reports::Report;
use crate::snapshots::Detail;
use crate::{chart, consumers, corpora, corpus, findings};
use pgtrawl_pipeline::humanize;
use pgtrawl_pipeline::status::{Overview, RunStatus};

const BUSY_REFRESH_S: u32 = 3;
const IDLE_REFRESH_S: u32 = 30;

pub(crate) fn dashboard(
    overview: &Overview,
    shown: Option<(&RunStatus, &Detail)>,
    links: &Report,
    is_still: bool,
) -> Markup {
    let is_busy = overview.runs.iter().any(|status| status.run.state == RunState::Open);
    let refresh = (!is_still).then_some(if is_busy { BUSY_REFRESH_S } else { IDLE_REFRESH_S });
    let mut latest: Vec<&RunStatus> = overview.runs.iter().filter(|status| status.is_latest).collect();
    latest.sort_by_key(|status| &status.run.corpus);
    let clock = html! {
        (humanize::moment(Timestamp::now())) " · "
        @if is_still { a href="?" { "keep refreshing" } } @else { a href="?still" { "stop refreshing" } }
    };
    let body = html! {
        @if let Some((status, detail)) = shown {
            nav aria-label="Corpora" { @for corpus in latest { (tab(corpus, corpus.run.corpus == status.run.corpus)) } }
            (standing(status))
            (corpora::section(&overview.corpora))
            (chart::section(detail.traffic.as_ref()))
            @if status.run.state == RunState::Open { .columns { (hosts(overview)) (workers(overview)) } }
            (findings::sections(status, &detail.findings, links))
            (consumers::section(overview, &status.run.corpus))
            (runs(overview, &status.run))
        } @else {
            section { h2 { "There is no run yet" } p { (prose("Start one with `pgtrawl ingest`, `pgtrawl enqueue` or `pgtrawl schedule`.")) } }
            (corpora::section(&overview.corpora))
            @if !overview.workers.is_empty() { (workers(overview)) }
        }
    };
    frame(shown.map_or("No runs", |(status, _)| &status.run.corpus), refresh, clock, body)
}

pub(crate) fn notice(title: &str, message: &str, is_transient: bool) -> Markup {
    let body = html! { section { h2 { (title) } p { (prose(message)) } p { a href="/" { "To the dashboard" } } } };
    frame(title, is_transient.then_some(BUSY_REFRESH_S), html! {}, body)
}

pub(crate) fn frame(title: &str, refresh_s: Option<u32>, aside: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                @if let Some(seconds) = refresh_s { meta http-equiv="refresh" content=(seconds); }
                title { (title) " · pgtrawl" }
                link rel="stylesheet" href="/style.css";
                link rel="icon" href="data:,";
            }
            body {
                header { h1 { a href="/" { "pgtrawl" } } span.note { (aside) } }
                main { (body) }
                footer.note { a href="/api/runs" { "/api/runs" } " · " a href="/metrics" { "/metrics" } " · " a href="/healthz" { "/healthz" } }
            }
        }
    }
}

fn tab(RunStatus { run, .. }: &RunStatus, is_shown: bool) -> Markup {
    html! { a href={ "/runs/" (run.run_id) } aria-current=[is_shown.then_some("true")] { b { (run.corpus) } (badge(run)) } }
}

fn badge(run: &RunActivity) -> Markup {
    html! { span.badge.(run.state) { (run.state) } }
}

fn standing(status: &RunStatus) -> Markup {
    let RunStatus { run, tally, .. } = status;
    let Progress { queued, running, done, failed } = tally.pages;
    let is_unfinished = matches!(run.state, RunState::Open | RunState::Stopped);
    let tile = |label: &str, value: String| html! { div { dt { (label) } dd { (value) } } };
    html! {
        section {
            h2 { (run.corpus) " " (badge(run)) }
            p.note { "Run " (run.run_id) ", begun at " (humanize::moment(run.started_at)) " · " a href=(corpus::address(&run.corpus)) { "Search and sources" } }
            @if is_unfinished { progress aria-label="Pages" value=(done + failed) max=((queued + running + done + failed).max(1)) {} }
            dl.tiles {
                (tile("Documents", tally.documents.to_string()))
                @if is_unfinished { (tile("Queued", queued.to_string())) (tile("Running", running.to_string())) }
                (tile("Failed", failed.to_string()))
                @if tally.stale > 0 { (tile("Stale", tally.stale.to_string())) }
                @if tally.suspect > 0 { (tile("Suspect", tally.suspect.to_string())) }
                (tile("Requests", tally.requests.to_string()))
                (tile("Elapsed", humanize::span(run.elapsed_s)))
                @if let Some(pace) = status.pages_per_s { (tile("Pages a second", format!("{pace:.1}"))) }
                @if let Some(left) = status.seconds_left { (tile("Left, about", humanize::span(left))) }
            }
            dl.facts {
                @if let Some(reason) = &run.reason { dt { "Reason" } dd { (prose(reason)) } }
                @if !status.waiting_for.is_empty() {
                    dt { "Waiting" } dd { @for wait in &status.waiting_for { div { (prose(wait)) } } }
                }
                dt { "Verification" }
                @match run.verified {
                    Some(true) => dd.good { "passed: the documents equal those of a sequential replay" },
                    Some(false) => dd.bad { "failed: the documents differ from the sequential manifest" },
                    None if is_unfinished => dd { "follows when all is fetched" },
                    None => dd { "no result, since the run ended with nothing to publish" },
                }
            }
        }
    }
}

fn hosts(Overview { hosts, host_count, .. }: &Overview) -> Markup {
    html! {
        section {
            h3 { "Hosts, over all runs" }
            @if hosts.is_empty() { p.note { "No host has jobs." } } @else {
                table {
                    tr { th { "Host" } th.number { "In flight" } th.number { "Queued" } th { "Pace" } }
                    @for host in hosts {
                        tr {
                            td.name { (host.host) }
                            td.number { (host.in_flight) " of " (host.cap) }
                            td.number { (host.queued) }
                            @match host.paused_until {
                                Some(until) => td.bad { "paused until " (humanize::moment(until)) },
                                None => td { (host.rate.map_or_else(|| "no limit".to_owned(), humanize::rate)) },
                            }
                        }
                    }
                }
                @if *host_count > hosts.len() as u64 { p.note { "The busiest of " (host_count) "." } }
            }
        }
    }
}

fn workers(Overview { workers, .. }: &Overview) -> Markup {
    html! {
        section {
            h3 { "Workers" }
            @if workers.is_empty() { p.note { "No worker is live." } } @else {
                table {
                    tr { th { "Worker" } th.number { "In flight" } th { "Since" } }
                    @for worker in workers {
                        tr {
                            td.name { (worker.name) }
                            td.number { (worker.in_flight) " of " (worker.concurrency) }
                            td { (humanize::moment(worker.joined_at)) }
                        }
                    }
                }
            }
        }
    }
}

fn runs(overview: &Overview, shown: &RunActivity) -> Markup {
    html! {
        section {
            h3 { "Runs of " (shown.corpus) }
            table {
                tr { th { "Begun" } th { "State" } th.number { "Documents" } th.number { "Failed" } th.number.wide { "Requests" } th.number.wide { "Elapsed" } }
                @for RunStatus { run, tally, .. } in overview.runs.iter().filter(|status| status.run.corpus == shown.corpus) {
                    tr {
                        td { a href={ "/runs/" (run.run_id) } aria-current=[(run.run_id == shown.run_id).then_some("true")] { (humanize::moment(run.started_at)) } }
                        td { (badge(run)) }
                        td.number { (tally.documents) }
                        td.number { (tally.pages.failed) }
                        td.number.wide { (tally.requests) }
                        td.number.wide { (humanize::span(run.elapsed_s)) }
                    }
                }
            }
        }
    }
}

/// A message that is written for a terminal, with its `commands` set as such.
pub(crate) fn prose(message: &str) -> Markup {
    html! { @for (at, part) in printable(message).split('`').enumerate() { @if at % 2 == 1 { kbd { (part) } } @else { (part) } } }
}
