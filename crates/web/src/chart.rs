//! Each host's requests in flight against its cap. The SVG stretches to any width, so its labels are HTML.

use maud::{Markup, html};
use pgtrawl_store::{HostTraffic, Traffic};

use crate::snapshots::CHARTED_REQUESTS;
use pgtrawl_pipeline::humanize::{self, count};

const HEIGHT: f64 = 100.0;
/// Room above the highest value.
const MARGIN: f64 = 8.0;

pub(crate) fn section(traffic: Option<&Traffic>) -> Markup {
    html! {
        section {
            h3 { "Requests in flight" }
            @if let Some(traffic) = traffic {
                p.note {
                    span.key.flight {} "mean in flight " span.key.cap {} "cap"
                    @if traffic.host_count > traffic.hosts.len() as u64 {
                        " · the busiest " (traffic.hosts.len()) " of " (traffic.host_count) " hosts"
                    }
                    @if traffic.requests == u64::from(CHARTED_REQUESTS) { " · the latest " (traffic.requests) " requests" }
                }
                .charts { @for host in &traffic.hosts { (figure(host, traffic)) } }
            } @else {
                p.note { "No request has been answered." }
            }
        }
    }
}

fn figure(HostTraffic { host, requests, in_flight, cap }: &HostTraffic, traffic: &Traffic) -> Markup {
    let caps: Vec<f64> = cap.iter().copied().map(f64::from).collect();
    let highest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    let top = highest(&caps).max(1.0);
    let summary = format!("{}, cap {}", count(*requests, "request"), cap.last().unwrap_or(&0));
    html! {
        figure {
            figcaption { b { (host) } span.note { (summary) } }
            .plot {
                .scale aria-hidden="true" { span { (top) } span { "0" } }
                svg viewBox={ "0 0 " (in_flight.len()) " " (HEIGHT) } preserveAspectRatio="none" role="img"
                    aria-label=(format!("{host}: {summary}, at most {:.1} in flight", highest(in_flight))) {
                    path.flight d={ "M0 " (HEIGHT) (steps(in_flight, top)) "V" (HEIGHT) "Z" } {}
                    path.cap d={ "M0 " (level(caps.first().copied().unwrap_or(top), top)) (steps(&caps, top)) } {}
                }
            }
            .times { span { (humanize::moment(traffic.from)) } span { "+" (humanize::span(traffic.to.duration_since(traffic.from).as_secs_f64())) } }
        }
    }
}

/// A staircase with a tread of width 1 for each value.
fn steps(values: &[f64], top: f64) -> String {
    values.iter().map(|value| format!("V{}h1", level(*value, top))).collect()
}

fn level(value: f64, top: f64) -> String {
    format!("{:.1}", HEIGHT - value / top * (HEIGHT - MARGIN))
}
