//! Values as people type them. Each error finishes the sentence "this value will not do: ...".

use std::time::Duration;

use fundu::TimeUnit::{Day, Hour, MilliSecond, Minute, Second};
use fundu::{CustomDurationParser, CustomTimeUnit, SaturatingInto};
use pgtrawl_model::Scope;
use serde::{Deserialize, Deserializer};

const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);
const TIME_UNITS: [CustomTimeUnit<'static>; 5] = [
    CustomTimeUnit::with_default(MilliSecond, &["ms"]),
    CustomTimeUnit::with_default(Second, &["s", "sec"]),
    CustomTimeUnit::with_default(Minute, &["m", "min"]),
    CustomTimeUnit::with_default(Hour, &["h"]),
    CustomTimeUnit::with_default(Day, &["d"]),
];

/// `30`, `30s`, `500ms`, `2m`, `1.5h` or `7d`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parser = CustomDurationParser::builder().time_units(&TIME_UNITS).allow_time_unit_delimiter().disable_infinity();
    let parsed = parser.build().parse(&text.trim().replace('_', "").to_ascii_lowercase());
    let duration: Duration = parsed.map_err(|_| "write a time such as 30s, 500ms, 2m, 6h or 7d")?.saturating_into();
    Ok(duration.min(LONGEST))
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|duration| duration.as_millis() > 0).ok_or_else(|| "it must be above 0".to_owned())
}

pub fn lease(text: &str) -> Result<Duration, String> {
    let lease = duration(text)?;
    if lease.as_millis() < 500 {
        Err("a lease must last 500ms or more, so that it can be renewed".into())
    } else {
        Ok(lease)
    }
}

/// `1000`, `500kB` or `64MiB`, up to what one Postgres value can hold.
pub fn size(text: &str) -> Result<u64, String> {
    // A bare letter is a binary unit, as it is to curl and dd.
    let suffix = if text.trim().ends_with(['k', 'K', 'm', 'M', 'g', 'G']) { "iB" } else { "" };
    let bytes =
        parse_size::parse_size(text.trim().to_owned() + suffix).map_err(|_| "write a size such as 500kB or 64MiB")?;
    if (1..=512 << 20).contains(&bytes) { Ok(bytes) } else { Err("it must be from 1 byte to 512MiB".to_owned()) }
}

/// A whole number from 1.
pub fn positive(text: &str) -> Result<u32, String> {
    let number = text.trim().replace('_', "").parse::<i32>().ok().filter(|number| *number > 0);
    number.map(i32::cast_unsigned).ok_or_else(|| format!("write a whole number from 1 to {}", i32::MAX))
}

pub fn rate(text: &str) -> Result<f64, String> {
    let rate =
        text.trim().trim_end_matches("/s").parse().ok().filter(|rate| *rate == 0.0 || (1e-6..=1e9).contains(rate));
    rate.ok_or_else(|| "write requests a second, such as 5 or 0.5, or 0 for no limit".to_owned())
}

pub fn boolean(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("'{text}' will not do: write true or false")),
    }
}

pub fn scope(text: &str) -> Result<Scope, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "path" => Ok(Scope::Path),
        "host" => Ok(Scope::Host),
        "domain" => Ok(Scope::Domain),
        _ => Err("write path, host or domain".to_owned()),
    }
}

pub(crate) fn read_scope<'de, D: Deserializer<'de>>(setting: D) -> Result<Option<Scope>, D::Error> {
    read(setting, scope)
}

pub(crate) fn read_duration<'de, D: Deserializer<'de>>(setting: D) -> Result<Option<Duration>, D::Error> {
    read(setting, duration)
}

/// Reads a section's value as its flag does.
fn read<'de, D: Deserializer<'de>, T>(setting: D, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>, D::Error> {
    let value = toml::Value::deserialize(setting)?;
    parse(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)).map(Some).map_err(serde::de::Error::custom)
}

pub fn glob(text: &str) -> Result<String, String> {
    pgtrawl_sources::check_glob(text).map(|()| text.to_owned()).map_err(|error| error.to_string())
}

pub fn selector(text: &str) -> Result<String, String> {
    pgtrawl_convert::validate_selector(text).map(|()| text.to_owned()).map_err(|error| error.to_string())
}

/// A host as politeness counts it: lower case, and without scheme, port or path.
pub fn host(text: &str) -> Result<String, String> {
    let url = if text.contains("://") { text.trim().to_owned() } else { format!("https://{}", text.trim()) };
    let host = pgtrawl_model::WebUrl::parse(&url).ok().map(|url| url.host().to_owned());
    host.filter(|host| !host.contains('*')).ok_or_else(|| "write one host name, such as docs.example.org".to_owned())
}

/// Text that can be a header's value, a corpus's name or the like.
pub fn label(text: &str) -> Result<String, String> {
    let is_plain = !text.trim().is_empty() && text.len() <= 500 && !text.contains(char::is_control);
    if is_plain { Ok(text.trim().to_owned()) } else { Err("write one short line of text".to_owned()) }
}

/// Tesseract's names of languages, joined as it wants them.
pub fn ocr_language(text: &str) -> Result<String, String> {
    let names: Vec<&str> = text.split(['+', ',']).map(str::trim).collect();
    let is_name = |name: &&str| name.len() >= 3 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_/".contains(c));
    if names.iter().all(is_name) {
        Ok(names.join("+"))
    } else {
        Err("write names that `tesseract --list-langs` prints, such as deu or deu+eng".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_in_every_unit() {
        let millis = ["30", "30s", "500ms", "2m", "1.5 H", "1d"].map(|text| duration(text).unwrap().as_millis());
        assert_eq!(millis, [30_000, 30_000, 500, 120_000, 5_400_000, 86_400_000]);
        assert!(["", "-1", "1x", "1,5s", "nan"].iter().all(|text| duration(text).is_err()));
    }

    #[test]
    fn sizes_read_in_decimal_and_binary_units() {
        assert_eq!(["1000", "2kB", "2K", "64MiB"].map(|text| size(text).unwrap()), [1000, 2000, 2048, 64 << 20]);
        assert!(size("0").is_err() && size("2GiB").is_err());
    }

    #[test]
    fn a_host_loses_its_case_scheme_and_port() {
        assert_eq!(host("https://Docs.Example.org:8443/a").unwrap(), "docs.example.org");
        assert!(host("*.example.org").is_err());
    }
}
