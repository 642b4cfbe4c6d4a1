//! Says what keeps a run from going faster, or from going on at all.

use jiff::Timestamp;
use pgtrawl_store::{HostActivity, RunActivity, RunState, Work, WorkerActivity};

use crate::humanize;

/// Of each of the two kinds, hosts that are held up and hosts that are busy.
const MAX_NAMED_HOSTS: usize = 3;

pub(super) fn of(run: &RunActivity, hosts: &[HostActivity], workers: &[WorkerActivity]) -> Vec<String> {
    let scans = humanize::count(run.waiting_scans, "scanned page");
    let for_ocr = (run.waiting_scans > 0).then(|| format!("OCR of {scans}, by workers that have tesseract"));
    for_ocr.into_iter().chain(of_run(run, hosts, workers)).collect()
}

fn of_run(run: &RunActivity, hosts: &[HostActivity], workers: &[WorkerActivity]) -> Vec<String> {
    let only = |wait: &str| vec![wait.to_owned()];
    match (run.state, &run.work) {
        (RunState::Open, Some(work)) => {
            let workers: Vec<_> =
                workers.iter().filter(|worker| worker.only_run.is_none_or(|id| id == run.run_id)).collect();
            let hosts: Vec<_> = hosts.iter().filter(|host| host.corpora.contains(&run.corpus)).collect();
            while_fetching(work, &hosts, &workers)
        }
        (RunState::Open, None) => only("all is fetched; `pgtrawl finalize` verifies and publishes it"),
        (RunState::Stopped, _) => only("`pgtrawl resume`, or the same command again, carries on"),
        (RunState::Held, _) => only("`pgtrawl finalize --allow-removals` publishes it, and `pgtrawl cancel` drops it"),
        (RunState::Published | RunState::Failed | RunState::Cancelled, _) => Vec::new(),
    }
}

fn while_fetching(work: &Work, hosts: &[&HostActivity], workers: &[&WorkerActivity]) -> Vec<String> {
    let mut waits = Vec::new();
    if workers.is_empty() {
        waits.push("no live worker; start `pgtrawl worker`".to_owned());
    } else {
        waits.extend(work.stranded.iter().map(|fetch_kind| format!("no live worker has {}", fetch_kind.needs())));
    }
    waits.extend(work.paused_lanes.iter().map(|(lane, reason, until)| paused(lane, reason, *until)));
    waits.extend(hosts.iter().filter_map(|host| held_up(host)).take(MAX_NAMED_HOSTS));
    if !workers.is_empty() {
        waits.extend(hosts.iter().filter_map(|host| busy(host)).take(MAX_NAMED_HOSTS));
        if workers.iter().all(|worker| worker.in_flight >= worker.concurrency) {
            waits.push("every worker is at its --concurrency".to_owned());
        }
    }
    waits
}

fn held_up(activity: &HostActivity) -> Option<String> {
    let HostActivity { host, pause_reason, .. } = activity;
    match activity.paused_until {
        Some(until) => Some(paused(host, pause_reason.as_deref().unwrap_or("its server"), until)),
        None if activity.is_probed => Some(format!("{host} refuses requests, and is being probed")),
        None if activity.is_backing_off => Some(format!("{host} has only pages that wait to be tried again")),
        None => None,
    }
}

fn busy(activity: &HostActivity) -> Option<String> {
    let HostActivity { host, cap, .. } = activity;
    if activity.queued == 0 || held_up(activity).is_some() {
        None
    } else if activity.in_flight >= *cap {
        Some(format!("{host} is at its cap of {cap}"))
    } else {
        activity.rate.map(|rate| format!("{host} is paced at {}", humanize::rate(rate)))
    }
}

fn paused(throttle: &str, reason: &str, until: Timestamp) -> String {
    format!("{throttle} is paused by {reason} until {}", humanize::moment(until))
}
