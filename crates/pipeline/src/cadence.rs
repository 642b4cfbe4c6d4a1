//! When a schedule's ticks fall.

use croner::Cron;
use croner::errors::CronError;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pgtrawl_model::{Cadence, printable};

#[derive(Debug, thiserror::Error)]
pub enum CadenceError {
    #[error(
        "'{}' is no cron expression ({}); write minute, hour, day, month and weekday in quotes, such as '30 2 * * *'",
        printable(.0), printable(.1.to_string().trim_end_matches('.'))
    )]
    Syntax(String, CronError),
    #[error("the schedule never comes due; check its day and month")]
    Never,
    #[error("this machine knows no time zone '{}'; write one such as Europe/Zurich or UTC, or install tzdata", printable(.0))]
    TimeZone(String),
}

/// The first tick after `now`. `last` is an earlier one, to which an interval keeps in step.
pub fn next_tick(cadence: &Cadence, last: Timestamp, now: Timestamp) -> Result<Timestamp, CadenceError> {
    match cadence {
        Cadence::Every { ms } => {
            let every = ms.cast_signed().max(1);
            let last = last.as_millisecond();
            let ticks = (now.as_millisecond() - last).div_euclid(every) + 1;
            Timestamp::from_millisecond(last + ticks * every).map_err(|_| CadenceError::Never)
        }
        Cadence::Cron { expression, time_zone } => {
            let zone = TimeZone::get(time_zone).map_err(|_| CadenceError::TimeZone(time_zone.clone()))?;
            let whole_second = Timestamp::from_second(now.as_second()).map_err(|_| CadenceError::Never)?;
            let next = parse(expression)?.find_next_occurrence(&whole_second.to_zoned_datetime(zone), false);
            Ok(next.map_err(|_| CadenceError::Never)?.timestamp())
        }
    }
}

pub(crate) fn describe(cadence: &Cadence) -> String {
    match cadence {
        Cadence::Every { ms } => {
            let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "min"), (1000, "s"), (1, "ms")];
            let (length, unit) = units.into_iter().find(|(length, _)| ms.is_multiple_of(*length)).unwrap_or(units[4]);
            format!("every {} {unit}", ms / length)
        }
        Cadence::Cron { expression, time_zone } => format!("{expression} ({time_zone})"),
    }
}

/// As Vixie cron reads it, which includes what happens when the clocks change.
fn parse(expression: &str) -> Result<Cron, CadenceError> {
    let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true);
    // Where either day field begins with a star, a day must match both. Otherwise one is enough.
    let needs_both = expression.split_whitespace().skip(2).step_by(2).any(|field| field.starts_with('*'));
    let parsed = parser.dom_and_dow(needs_both).fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(expression);
    parsed.map_err(|error| CadenceError::Syntax(expression.to_owned(), error))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cron(expression: &str, time_zone: &str) -> Cadence {
        Cadence::Cron { expression: expression.into(), time_zone: time_zone.into() }
    }

    /// Each is worked out a moment after the one before, as a worker does.
    fn ticks<const N: usize>(cadence: &Cadence, from: &str) -> [String; N] {
        let mut last: Timestamp = from.parse().unwrap();
        [(); N].map(|()| {
            let now = Timestamp::from_millisecond(last.as_millisecond() + 120).unwrap();
            last = next_tick(cadence, last, now).unwrap();
            last.strftime("%m-%d %H:%M").to_string()
        })
    }

    #[test]
    fn a_time_that_spring_skips_ticks_once_when_the_clocks_have_moved() {
        for expression in ["30 2 * * *", "30 2 * * sat,sun,mon"] {
            let nights = ticks(&cron(expression, "Europe/Zurich"), "2027-03-26T12:00Z");
            assert_eq!(nights, ["03-27 01:30", "03-28 01:00", "03-29 00:30"]);
        }
        let twice_daily = ticks(&cron("30 2,14 * * *", "America/New_York"), "2027-03-14T00:00Z");
        assert_eq!(twice_daily, ["03-14 07:00", "03-14 18:30", "03-15 06:30"]);
    }

    #[test]
    fn a_time_that_autumn_repeats_ticks_once() {
        let nightly = cron("30 2 * * *", "Europe/Zurich");
        assert_eq!(ticks(&nightly, "2027-10-29T12:00Z"), ["10-30 00:30", "10-31 00:30", "11-01 01:30"]);
        // The tick was taken late, in the second pass through that hour.
        assert_eq!(ticks(&nightly, "2027-10-31T01:10Z"), ["11-01 01:30"]);
    }

    #[test]
    fn an_hourly_tick_keeps_to_real_hours_through_both_changes() {
        let hourly = cron("0 * * * *", "Europe/Zurich");
        assert_eq!(ticks(&hourly, "2027-03-27T23:30Z"), ["03-28 00:00", "03-28 01:00", "03-28 02:00"]);
        assert_eq!(ticks(&hourly, "2027-10-30T23:30Z"), ["10-31 00:00", "10-31 01:00", "10-31 02:00"]);
    }

    #[test]
    fn a_day_must_match_both_day_fields_only_if_one_begins_with_a_star() {
        let days = |expression| ticks::<3>(&cron(expression, "UTC"), "2027-01-01T12:00Z");
        assert_eq!(days("0 3 1-7 * */7"), ["01-03 03:00", "02-07 03:00", "03-07 03:00"]);
        assert_eq!(days("0 3 */2 * mon"), ["01-11 03:00", "01-25 03:00", "02-01 03:00"]);
        assert_eq!(days("0 3 5 * mon"), ["01-04 03:00", "01-05 03:00", "01-11 03:00"]);
    }

    #[test]
    fn an_interval_skips_missed_ticks_and_stays_in_step() {
        let [last, now] = ["2027-01-01T02:00Z", "2027-01-04T09:17Z"].map(|text| text.parse().unwrap());
        let daily = Cadence::Every { ms: 86_400_000 };
        assert_eq!(next_tick(&daily, last, now).unwrap().to_string(), "2027-01-05T02:00:00Z");
        assert_eq!([describe(&daily), describe(&Cadence::Every { ms: 90_000 })], ["every 1 d", "every 90 s"]);
    }

    #[test]
    fn crontabs_own_spellings_are_read_and_others_are_refused() {
        for sunday in ["0 0 * * 0", "0 0 * * 7", " 0\t0  * * Sun", "@weekly"] {
            assert_eq!(ticks(&cron(sunday, "utc"), "2027-01-01T00:00Z"), ["01-03 00:00"], "{sunday}");
        }
        let error = |expression, zone| next_tick(&cron(expression, zone), Timestamp::UNIX_EPOCH, Timestamp::now());
        for expression in ["", "0 2 * *", "0 0 2 * * *", "61 * * * *", "@reboot", "nightly"] {
            assert!(matches!(error(expression, "UTC"), Err(CadenceError::Syntax(..))), "{expression}");
        }
        assert!(matches!(error("0 0 30 2 *", "UTC"), Err(CadenceError::Never)));
        assert!(matches!(error("0 0 * * *", "Mars/Olympus"), Err(CadenceError::TimeZone(_))));
    }
}
