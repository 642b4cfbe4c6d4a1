//! The moment that a sitemap's `lastmod` names.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

/// A time without a zone has come everywhere once it has come here.
const LAST_ZONE: Offset = Offset::constant(-12);

/// The latest moment that it can mean: the end of a bare day, month or year in every time zone.
pub(crate) fn latest_moment(lastmod: &str) -> Option<Timestamp> {
    let after = |first_day: String, length: jiff::Span| first_day.parse::<Date>().ok()?.checked_add(length).ok();
    let end = match lastmod.len() {
        4 => after(format!("{lastmod}-01-01"), 1.year())?.into(),
        7 => after(format!("{lastmod}-01"), 1.month())?.into(),
        8 | 10 => after(lastmod.to_owned(), 1.day())?.into(),
        _ => match lastmod
            .parse::<Timestamp>()
            .or_else(|_| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(lastmod))
        {
            Ok(moment) => return Some(moment),
            Err(_) => lastmod.parse::<DateTime>().ok()?,
        },
    };
    LAST_ZONE.to_timestamp(end).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_vague_time_lasts_until_it_is_over_everywhere() {
        for (lastmod, moment) in [
            ("2026-03-01T08:30+02:00", "2026-03-01T06:30:00Z"),
            ("Sun, 01 Mar 2026 08:30:00 GMT", "2026-03-01T08:30:00Z"),
            ("2026-03-01 08:30:00", "2026-03-01T20:30:00Z"),
            ("2026-03-01", "2026-03-02T12:00:00Z"),
            ("2026-12", "2027-01-01T12:00:00Z"),
            ("2026", "2027-01-01T12:00:00Z"),
        ] {
            assert_eq!(super::latest_moment(lastmod).unwrap().to_string(), moment);
        }
        assert_eq!(super::latest_moment("01/03/2026"), None);
    }
}
