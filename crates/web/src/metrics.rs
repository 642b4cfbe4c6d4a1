//! An overview in Prometheus's text format. Everything is a gauge, since each new run starts from nothing.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;

use pgtrawl_store::{Consumer, CorpusActivity, Progress, RunState};
use prometheus_client::encoding::text;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use pgtrawl_pipeline::schedule::stale_at;
use pgtrawl_pipeline::status::{Overview, RunStatus};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

const STATES: [RunState; 6] =
    [RunState::Open, RunState::Stopped, RunState::Held, RunState::Published, RunState::Failed, RunState::Cancelled];

type Labels = Vec<(&'static str, String)>;

struct Gauges(Registry);

impl Gauges {
    fn one(&mut self, name: &str, help: &str, value: f64) {
        let gauge = Gauge::<f64, AtomicU64>::default();
        gauge.set(value);
        self.0.register(name, help, gauge);
    }

    fn each(&mut self, name: &str, help: &str, samples: impl Iterator<Item = (Labels, f64)>) {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in samples {
            family.get_or_create(&labels).set(value);
        }
        self.0.register(name, help, family);
    }
}

/// Without an overview, it says only that the database is down.
pub(crate) fn encode(overview: Option<&Overview>) -> String {
    let mut gauges = Gauges(Registry::with_prefix("pgtrawl"));
    gauges.one("database_up", "Whether the database answered", overview.is_some().into());
    if let Some(overview) = overview {
        runs(&mut gauges, &overview.runs);
        corpora(&mut gauges, &overview.corpora);
        fleet(&mut gauges, overview);
        consumers(&mut gauges, &overview.consumers);
    }
    let mut encoded = String::new();
    text::encode(&mut encoded, &gauges.0).expect("a string takes any text");
    encoded
}

fn runs(gauges: &mut Gauges, runs: &[RunStatus]) {
    let corpus = |status: &RunStatus| vec![("corpus", status.run.corpus.clone())];
    let with = |status: &RunStatus, name, value: String| [corpus(status), vec![(name, value)]].concat();
    let latest = || runs.iter().filter(|status| status.is_latest);
    let each = |value: fn(&RunStatus) -> f64| latest().map(move |status| (corpus(status), value(status)));

    let states = latest().flat_map(|status| {
        STATES.map(|state| (with(status, "state", state.to_string()), (status.run.state == state).into()))
    });
    gauges.each("run_state", "1 for the state of the corpus's latest run", states);
    let pages = latest().flat_map(|status| {
        let Progress { queued, running, done, failed } = status.tally.pages;
        [("queued", queued), ("running", running), ("done", done), ("failed", failed)]
            .map(|(name, pages)| (with(status, "status", name.to_owned()), pages as f64))
    });
    gauges.each("run_pages", "Pages of the latest run", pages);
    gauges.each("run_stale", "Pages for which it keeps an earlier copy", each(|status| status.tally.stale as f64));
    gauges.each(
        "run_suspect",
        "Pages, sources and lines that it holds suspect",
        each(|status| status.tally.suspect as f64),
    );
    let oldest = latest().filter_map(|status| {
        Some((corpus(status), status.outages.iter().map(|group| group.since).min()?.as_second() as f64))
    });
    gauges.each("run_stale_since_seconds", "When the oldest of its largest outages began", oldest);
    gauges.each("run_requests", "Requests that the latest run has sent", each(|status| status.tally.requests as f64));
    gauges.each("run_pages_per_second", "Its recent pace", each(|status| status.pages_per_s.unwrap_or_default()));
    gauges.each("run_elapsed_seconds", "From its start to its end, or to now", each(|status| status.run.elapsed_s));

    let mut corpora = HashSet::new();
    let is_current =
        |status: &&RunStatus| status.run.state == RunState::Published && corpora.insert(status.run.corpus.clone());
    let published: Vec<&RunStatus> = runs.iter().filter(is_current).collect();
    let documents = published.iter().map(|status| (corpus(status), status.tally.documents as f64));
    gauges.each("published_documents", "Documents in the corpus", documents);
    let times = published.iter().filter_map(|status| Some((corpus(status), status.run.ended_at?.as_second() as f64)));
    gauges.each("published_timestamp_seconds", "When the corpus was last published", times);
}

fn corpora(gauges: &mut Gauges, corpora: &[CorpusActivity]) {
    let each = |value: fn(&CorpusActivity) -> Option<f64>| {
        corpora.iter().filter_map(move |it| Some((vec![("corpus", it.corpus.clone())], value(it)?)))
    };
    gauges.each("published_age_seconds", "Since the corpus was last published", each(|it| it.published_age_s));
    let next_runs = each(|it| Some(it.schedule.as_ref()?.next_run_at.as_second() as f64));
    gauges.each("schedule_next_run_timestamp_seconds", "When its next run is due", next_runs);
    let limits = each(|it| Some(stale_at(it)?.as_second() as f64));
    gauges.each("schedule_stale_timestamp_seconds", "The second scheduled time after its last publication", limits);
    let problems = each(|it| Some(it.schedule.as_ref()?.problem.is_some().into()));
    gauges.each("schedule_problem", "Whether its last run went wrong", problems);
    gauges.each("failing_webhooks", "Calls that wait for another try", each(|it| Some(it.failing_webhooks as f64)));
}

fn fleet(gauges: &mut Gauges, Overview { hosts, host_count, workers, .. }: &Overview) {
    gauges.one("workers", "Live workers", workers.len() as f64);
    gauges.one("hosts", "Hosts that have jobs", *host_count as f64);
    let each = |value: fn(&pgtrawl_store::HostActivity) -> f64| {
        hosts.iter().map(move |host| (vec![("host", host.host.clone())], value(host)))
    };
    gauges.each(
        "host_in_flight",
        "Requests in flight to each of the busiest hosts",
        each(|host| host.in_flight.into()),
    );
    gauges.each("host_cap", "Its cap", each(|host| host.cap.into()));
    gauges.each("host_queued", "Jobs that wait for it", each(|host| host.queued as f64));
    gauges.each("host_paused", "Whether it is paused", each(|host| host.paused_until.is_some().into()));
}

fn consumers(gauges: &mut Gauges, consumers: &[Consumer]) {
    let labels =
        |consumer: &Consumer| vec![("corpus", consumer.corpus.clone()), ("consumer", consumer.consumer.clone())];
    let each = |value: fn(&Consumer) -> f64| consumers.iter().map(move |consumer| (labels(consumer), value(consumer)));
    gauges.each("feed_lag_seconds", "The age of the oldest change that waits for a consumer", each(|it| it.lag_s));
    gauges.each("feed_pending_documents", "Documents in its next batch", each(|it| it.pending_documents as f64));
    gauges.each("feed_pending_chunks", "Chunks in its next batch", each(|it| it.pending_chunks as f64));
}
