//! A start tag while it is being read, and what its attributes make of the element.

use std::borrow::Cow;

use super::kind::Kind;

/// What is read of a start tag. Its attributes are looked at again for each of many descendants.
const MAX_ATTRIBUTES: usize = 64;
const MAX_VALUE_BYTES: usize = 4096;

/// NUL, which Postgres does not store, and the hints for line breaking that would split a word in a search.
const INVISIBLE: [char; 5] = ['\0', '\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];

/// The name, then keys and values in turn. The buffers serve one tag after another.
#[derive(Default)]
pub(crate) struct Tag {
    buffer: String,
    ends: Vec<usize>,
    wants_value: bool,
}

impl Tag {
    pub(crate) fn start(&mut self, name: &[u8]) {
        self.buffer.clear();
        self.ends.clear();
        self.push(name);
    }

    pub(crate) fn add_key(&mut self, key: &[u8]) {
        self.wants_value = self.ends.len() < 2 * MAX_ATTRIBUTES;
        if self.wants_value {
            self.push(key);
            self.push(b"");
        }
    }

    pub(crate) fn set_value(&mut self, value: &[u8]) {
        if self.wants_value && value.len() <= MAX_VALUE_BYTES {
            self.ends.pop();
            self.push(value);
        }
    }

    pub(crate) fn strings(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().scan(0, |start, &end| Some(&self.buffer[std::mem::replace(start, end)..end]))
    }

    pub(crate) fn name(&self) -> &str {
        self.strings().next().unwrap_or_default()
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.name() {
            "template" if self.attribute("shadowrootmode").or(self.attribute("shadowroot")).is_some() => Kind::Inline,
            "script" if self.attribute("type").is_some_and(|media| media.starts_with("math/tex")) => Kind::Formula,
            name => Kind::of(name),
        }
    }

    /// Scripts and styles are most of many pages, and are not stored.
    pub(crate) fn holds_a_program(&self) -> bool {
        let is_data = || self.kind() == Kind::Formula || self.attribute("type") == Some("application/ld+json");
        self.name() == "style" || self.name() == "script" && !is_data()
    }

    /// The text that a CDN took for a mail address, and scrambled.
    pub(crate) fn scrambled_text(&self) -> Option<String> {
        unscramble(self.attribute("data-cfemail")?)
    }

    pub(crate) fn is_void(&self) -> bool {
        let name = self.name();
        matches!(name, "area" | "base" | "br" | "col" | "embed" | "frame" | "hr" | "img" | "input" | "link" | "meta")
            || matches!(name, "param" | "source" | "track" | "wbr")
    }

    fn attribute(&self, wanted: &str) -> Option<&str> {
        let mut strings = self.strings().skip(1);
        std::iter::from_fn(|| strings.next().zip(strings.next()))
            .find(|(key, _)| *key == wanted)
            .map(|(_, value)| value)
    }

    fn push(&mut self, bytes: &[u8]) {
        self.buffer.push_str(&visible_text(bytes));
        self.ends.push(self.buffer.len());
    }
}

/// Reads hex digits whose first byte is the key to the others. The key changes with each request.
pub(crate) fn unscramble(digits: &str) -> Option<String> {
    let bytes = hex::decode(digits).ok()?;
    let (key, scrambled) = bytes.split_first()?;
    Some(visible_text(&scrambled.iter().map(|byte| byte ^ key).collect::<Vec<_>>()).into_owned())
}

pub(crate) fn visible_text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() && !bytes.contains(&0) || !text.contains(INVISIBLE) => text.into(),
        _ => String::from_utf8_lossy(bytes).replace(INVISIBLE, "").into(),
    }
}
