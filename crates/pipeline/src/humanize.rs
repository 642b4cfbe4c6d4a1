//! Counts, times, spans and rates as people read them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use pgtrawl_model::Subject;
use pgtrawl_store::StaleGroup;

/// "1 seed", "2 seeds".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "512 B", "1.5 KiB".
pub fn size(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
    }
}

/// What is stale or suspect, with its evidence and its times.
pub fn outage(group: &StaleGroup) -> String {
    let StaleGroup { name, example, evidence, .. } = group;
    let pages = count(group.count, "page");
    let since = moment(group.since);
    let what = match group.subject {
        Subject::Page if group.is_suspect => format!("{name}: {pages} suspect since {since}, such as {example}"),
        Subject::Page => format!("{name}: {pages} failing since {since}, such as {example}"),
        Subject::Line => format!("the line '{name}' is suspect since {since}"),
        Subject::Source | Subject::Kept | Subject::Denied | Subject::Hold => format!("{name}: suspect since {since}"),
    };
    let end = match group.until.map(moment) {
        Some(until) if group.is_suspect => format!("; it is believed from {until}, or with --allow-removals"),
        Some(until) => format!(", and the first expires at {until}"),
        None => String::new(),
    };
    match group.documents {
        0 => format!("{what}: {evidence}{end}"),
        documents => format!("{what}: {evidence}. Keeping {} stale{end}", count(documents, "document")),
    }
}

/// In this machine's zone, with the date unless that is today's.
pub fn moment(at: Timestamp) -> String {
    let [at, now] = [at, Timestamp::now()].map(|time| time.to_zoned_datetime(TimeZone::system()));
    at.strftime(if at.date() == now.date() { "%H:%M:%S %Z" } else { "%Y-%m-%d %H:%M:%S %Z" }).to_string()
}

/// In at most two units.
pub fn span(seconds: f64) -> String {
    match seconds as u64 {
        0..10 if seconds.fract() != 0.0 => format!("{seconds:.1} s"),
        whole @ 0..60 => format!("{whole} s"),
        whole @ 60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole @ 3600..86_400 => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
        whole => format!("{} d {} h", whole / 86_400, whole % 86_400 / 3600),
    }
}

/// A limit on requests a second.
pub fn rate(per_second: f64) -> String {
    if per_second < 1.0 {
        format!("1 every {}", span((10.0 / per_second).round() / 10.0))
    } else {
        format!("{} a second", (per_second * 10.0).round() / 10.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_and_rates_read_in_fitting_units() {
        assert_eq!(
            [0.42, 3.0, 61.5, 7320.0, 90_000.0].map(span),
            ["0.4 s", "3 s", "1 min 1 s", "2 h 2 min", "1 d 1 h"]
        );
        assert_eq!([20.0, 2.5, 0.1].map(rate), ["20 a second", "2.5 a second", "1 every 10 s"]);
    }
}
