//! What a seed points at. Only the module of its kind, in `pgtrawl_sources`, reads the fields.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Target {
    pub kind: String,
    /// A JSON object. Parsed, it takes seven times the memory, and a list may have many thousand lines.
    fields: Box<str>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    kind: String,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

impl Target {
    pub fn new(kind: &str, fields: Map<String, Value>) -> Self {
        Self { kind: kind.to_owned(), fields: Value::Object(fields).to_string().as_str().into() }
    }

    /// None if its fields are not those of `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.fields).ok()
    }

    pub fn fields(&self) -> Map<String, Value> {
        self.read().unwrap_or_default()
    }
}

/// The order of the fields says nothing.
impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.fields() == other.fields()
    }
}

impl Eq for Target {}

impl From<Stored> for Target {
    fn from(Stored { kind, fields }: Stored) -> Self {
        Self::new(&kind, fields)
    }
}

impl From<Target> for Stored {
    fn from(target: Target) -> Self {
        Self { fields: target.fields(), kind: target.kind }
    }
}
