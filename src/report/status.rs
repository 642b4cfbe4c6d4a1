//! An overview as text.

use pgtrawl_model::printable;
use pgtrawl_pipeline::humanize::{self, count};
use pgtrawl_pipeline::status::{Overview, RunStatus};
use pgtrawl_store::{Consumer, HostActivity, Progress, RunState, WorkerActivity};

use super::{schedule, table};

pub(crate) fn lines(overview: &Overview) -> Vec<String> {
    let mut blocks: Vec<Vec<String>> = overview.runs.iter().map(run).collect();
    if !overview.corpora.is_empty() {
        blocks.push(schedule::lines(&overview.corpora));
    }
    if blocks.is_empty() {
        blocks.push(vec!["There is no run yet; start one with `pgtrawl ingest` or `pgtrawl enqueue`.".to_owned()]);
    }
    if !overview.hosts.is_empty() {
        let mut hosts = table::lines(
            &["HOST", "IN FLIGHT", "CAP", "QUEUED", "RATE", "PAUSED UNTIL"],
            overview.hosts.iter().map(host),
        );
        let unlisted = overview.host_count.saturating_sub(overview.hosts.len() as u64);
        if unlisted > 0 {
            hosts.push(format!("and {unlisted} more, which the view pgtrawl.host_activity lists"));
        }
        blocks.push(hosts);
    }
    if !overview.workers.is_empty() {
        let headings = ["WORKER", "IN FLIGHT", "CONCURRENCY", "SINCE", "FETCHES"];
        blocks.push(table::lines(&headings, overview.workers.iter().map(worker)));
    }
    if !overview.consumers.is_empty() {
        let headings = ["CONSUMER", "CORPUS", "PENDING DOCUMENTS", "PENDING CHUNKS", "LAG"];
        blocks.push(table::lines(&headings, overview.consumers.iter().map(consumer)));
    }
    blocks.join(&String::new())
}

fn run(status: &RunStatus) -> Vec<String> {
    let RunStatus { run, tally, .. } = status;
    let Progress { queued, running, done, failed } = tally.pages;
    let elapsed = humanize::span(run.elapsed_s);
    let documents = count(tally.documents, "document");
    let standing = match run.ended_at {
        Some(ended) => format!("{} at {}, after {elapsed}", run.state, humanize::moment(ended)),
        None => format!("{}, begun {elapsed} ago", run.state),
    };
    let mut lines = vec![format!("{}: {standing}", run.corpus), format!("  run      {}", run.run_id)];
    lines.extend(run.reason.iter().map(|reason| format!("  reason   {reason}")));
    lines.push(match run.state {
        RunState::Open | RunState::Stopped => {
            format!("  pages    {done} done, {running} running, {queued} queued, {failed} failed")
        }
        _ => format!("  pages    {done} done, {failed} failed"),
    });
    let verified = if run.verified == Some(true) { ", verified" } else { "" };
    lines.push(format!("  found    {documents} in {}{verified}", count(tally.requests, "request")));
    if let (Some(pace), Some(left)) = (status.pages_per_s, status.seconds_left) {
        lines.push(format!(
            "  pace     {pace:.1} pages a second; about {} left for the known pages",
            humanize::span(left)
        ));
    }
    lines.extend(status.outages.iter().map(|group| format!("  stale    {}", humanize::outage(group))));
    lines.extend(status.waiting_for.iter().map(|wait| format!("  waiting  {wait}")));
    lines.iter().map(|line| printable(line)).collect()
}

fn host(host: &HostActivity) -> Vec<String> {
    vec![
        host.host.clone(),
        host.in_flight.to_string(),
        host.cap.to_string(),
        host.queued.to_string(),
        host.rate.map_or_else(|| "no limit".to_owned(), humanize::rate),
        host.paused_until.map_or_else(|| "-".to_owned(), humanize::moment),
    ]
}

fn worker(worker: &WorkerActivity) -> Vec<String> {
    vec![
        worker.name.clone(),
        worker.in_flight.to_string(),
        worker.concurrency.to_string(),
        humanize::moment(worker.joined_at),
        worker.fetch_kinds.iter().map(|fetch_kind| fetch_kind.name()).collect::<Vec<_>>().join(", "),
    ]
}

fn consumer(consumer: &Consumer) -> Vec<String> {
    vec![
        printable(&consumer.consumer),
        consumer.corpus.clone(),
        consumer.pending_documents.to_string(),
        consumer.pending_chunks.to_string(),
        if consumer.lag_s > 0.0 { humanize::span(consumer.lag_s) } else { "none".to_owned() },
    ]
}
