//! A TOML file that knows on which line each key stands.

use serde::de::DeserializeOwned;
use toml::de::DeTable;
use toml::{Table, Value};

/// Their values may be secrets that were written out by mistake, so no message shows them.
const SHAPES: [(&str, &str); 2] = [
    ("headers", r#"write { X-Team = "search", Authorization = { env = "VARIABLE" } }"#),
    ("basic-auth", r#"write { user = "name", password = { env = "VARIABLE" } }"#),
];

/// What is wrong, and the keys that lead there.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub(crate) path: Vec<String>,
    pub(crate) cause: String,
}

impl Mistake {
    pub(crate) fn at(key: &str, cause: impl Into<String>) -> Self {
        Self::from(cause.into()).within(key)
    }

    pub(crate) fn within(mut self, key: &str) -> Self {
        self.path.insert(0, key.to_owned());
        self
    }
}

impl From<String> for Mistake {
    fn from(cause: String) -> Self {
        Self { path: Vec::new(), cause }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Document {
    pub(crate) name: String,
    text: String,
}

impl Document {
    pub(crate) fn new(name: String, text: &str) -> Self {
        Self { name, text: text.replace("\r\n", "\n").replace('\r', "\n") }
    }

    /// The parser's own rendering of an error would quote the line, which may hold a password.
    pub(crate) fn parse(&self) -> Result<Table, String> {
        self.text.parse().map_err(|error: toml::de::Error| {
            let number = self.line_at(error.span().map_or(0, |span| span.start));
            let line = self.text.lines().nth(number - 1).unwrap_or_default();
            let advice = if line.contains('\u{a0}') {
                "the line has a no-break space, so type its spaces again"
            } else if line.contains(['“', '”', '‘', '’', '„']) {
                "the line has typographic quotes, so type straight ones"
            } else if line.starts_with("```") {
                "remove the Markdown fence"
            } else if line.contains('\\') {
                "put a value with a backslash in single quotes"
            } else {
                "correct the TOML there"
            };
            format!("{}:{number}: {}; {advice}", self.name, error.message())
        })
    }

    /// `FILE:LINE` of the last of these keys that is there.
    pub(crate) fn place(&self, path: &[impl AsRef<str>]) -> String {
        let root = DeTable::parse(&self.text).ok();
        let mut table = root.as_ref().map(toml::Spanned::get_ref);
        let mut offset = 0;
        for key in path {
            let is_key = |name: &str| normal(name) == normal(key.as_ref());
            let Some((name, value)) = table.and_then(|table| table.iter().find(|(name, _)| is_key(name.get_ref())))
            else {
                break;
            };
            (table, offset) = (value.get_ref().as_table(), name.span().start);
        }
        format!("{}:{}", self.name, self.line_at(offset))
    }

    pub(crate) fn describe(&self, Mistake { path, cause }: &Mistake) -> String {
        let keys: Vec<String> = path.iter().map(|key| pgtrawl_sources::redact(key)).collect();
        format!("{}: {}: {cause}", self.place(path), keys.join(": "))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
    }
}

/// `per_host` and `per-host` are one name.
pub(crate) fn normal(key: &str) -> String {
    key.to_ascii_lowercase().replace('_', "-")
}

/// Reads a section whose keys are all optional, one key at a time, so that a mistake is found at its key.
pub(crate) fn section<T: DeserializeOwned>(table: Table) -> Result<T, Mistake> {
    let fitted = table.into_iter().map(|(key, value)| {
        let key = normal(&key);
        let fit = |value: &Value| Table::from_iter([(key.clone(), value.clone())]).try_into::<T>().map(drop);
        let Err(error) = fit(&value) else { return Ok((key, value)) };
        // As for a flag, one value may stand for a list, and a number may be in quotes or not.
        let respelled = match &value {
            Value::String(text) => text.trim().to_ascii_lowercase().parse().ok(),
            Value::Integer(_) | Value::Float(_) => Some(Value::String(value.to_string())),
            _ => None,
        };
        match respelled.into_iter().chain([Value::Array(vec![value])]).find(|value| fit(value).is_ok()) {
            Some(value) => Ok((key, value)),
            None => Err(Mistake::at(&key, explain(&key, &error))),
        }
    });
    fitted.collect::<Result<Table, Mistake>>()?.try_into().map_err(|error| explain("", &error).into())
}

fn explain(key: &str, error: &toml::de::Error) -> String {
    let message = error.message().replace("f64", "a number").replace("u32", "a whole number");
    let shape = SHAPES.iter().find(|(name, _)| *name == key && !message.contains(&format!("unknown field `{key}`")));
    shape.map_or(message, |(_, shape)| (*shape).to_owned())
}
