//! Reads JSON records by pointer. Servers and their versions differ, so most fields may be absent or null.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::{Fault, Outcome};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(crate) trait Record {
    /// Null if there is nothing at the pointer.
    fn at(&self, pointer: &str) -> &Value;

    /// Empty for anything but a string, a number or a boolean.
    fn text(&self, pointer: &str) -> String {
        match self.at(pointer) {
            Value::String(text) => text.clone(),
            scalar @ (Value::Number(_) | Value::Bool(_)) => scalar.to_string(),
            _ => String::new(),
        }
    }

    /// The text of a value that servers keep in different places.
    fn either(&self, first: &str, second: &str) -> String {
        self.text(if self.has(first) { first } else { second })
    }

    /// A value that must be there, escaped for a URL.
    fn id(&self, pointer: &str) -> Outcome<String> {
        let id = Some(self.text(pointer)).filter(|id| !id.trim_matches('.').is_empty());
        id.map(|id| encode(&id))
            .ok_or_else(|| Fault::unreadable(format!("a record has no {pointer}; check the address")))
    }

    fn list(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map(Vec::as_slice).unwrap_or_default()
    }

    /// Whether there is something other than null or false.
    fn has(&self, pointer: &str) -> bool {
        !matches!(self.at(pointer), Value::Null | Value::Bool(false))
    }

    /// A person's name. Some accounts have an e-mail address for one, which is left out.
    fn name(&self, pointer: &str) -> String {
        Some(self.text(pointer)).filter(|name| !name.contains('@')).unwrap_or_default()
    }

    /// A hash of the values at these pointers.
    fn version(&self, pointers: &[&str]) -> String {
        version_of(pointers.iter().map(|pointer| self.at(pointer).to_string()))
    }
}

impl Record for Value {
    fn at(&self, pointer: &str) -> &Value {
        self.pointer(pointer).unwrap_or(&Value::Null)
    }
}

/// One version for something that is made of several parts.
pub(crate) fn version_of(parts: impl IntoIterator<Item = String>) -> String {
    let mut hash = Xxh3::new();
    for part in parts {
        hash.update(part.as_bytes());
        hash.update(b"\n");
    }
    format!("{:016x}", hash.digest())
}

/// Escapes a segment of a path, or a value in a query.
pub(crate) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
