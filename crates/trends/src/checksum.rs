//! The payload's checksums: SHA-256 over JSON with sorted keys and no white space.

use pgtrawl_model::Digest;
use serde_json::Value;

/// Names the payload's shape to its readers.
pub(crate) const SCHEMA: &str = "5b0091e9cbcc1e21a5abf2da41fedc34a86b35fab0645ef438401ccf83667d71";

/// Other tools compute this one too, and escape what is not ASCII.
pub(crate) fn of_config(config: Value) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    Digest::of(canonical(config).encode_utf16().map(escape).collect::<String>().as_bytes()).to_string()
}

/// Covers what was asked and what was found. Times and counters are left out, so that equal content hashes alike.
pub(crate) fn of_artifact(payload: &Value) -> String {
    let pick = |from: &Value, keys: [&str; 4]| Value::from_iter(keys.map(|key| (key, from[key].clone())));
    let mut content = pick(payload, ["week", "new_repos", "trending_repos", "signals"]);
    content["metadata"] =
        pick(&payload["metadata"], ["crawl_window", "crawl_config_checksum", "schema_checksum", "filter_summary"]);
    Digest::of(canonical(content).as_bytes()).to_string()
}

fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_config_is_hashed_with_sorted_keys_and_ascii_escapes() {
        let expected = Digest::of(br#"{"a":null,"b":"\u00e9\ud83e\udd80"}"#).to_string();
        assert_eq!(of_config(json!({"b": "é🦀", "a": null})), expected);
    }
}
