//! The shapes that an export can take.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// What an export writes beside its manifest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A file per document, holding the bytes that were served.
    #[default]
    Raw,
    /// A file per document, holding its text.
    Markdown,
    /// One file with a line of JSON per document.
    Jsonl,
    /// One file with a line of JSON per chunk.
    Chunks,
    /// One WARC 1.1 archive.
    Warc,
    /// The files and ids that archi's embedder reads.
    Archi,
}

/// A name that is no [`Format`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no format {0:?}; choose one of {names}", names = Format::ALL.map(Format::name).join(", "))]
pub struct UnknownFormat(String);

impl Format {
    pub const ALL: [Self; 6] = [Self::Raw, Self::Markdown, Self::Jsonl, Self::Chunks, Self::Warc, Self::Archi];

    pub fn needs_text(self) -> bool {
        !matches!(self, Self::Raw | Self::Warc)
    }

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Markdown => "markdown",
            Self::Jsonl => "jsonl",
            Self::Chunks => "chunks",
            Self::Warc => "warc",
            Self::Archi => "archi",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        Self::ALL.into_iter().find(|format| format.name() == name).ok_or_else(|| UnknownFormat(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_back_and_an_unknown_one_is_told_the_choices() {
        for format in Format::ALL {
            assert_eq!(format.to_string().parse(), Ok(format));
            assert_eq!(serde_json::from_value::<Format>(format.name().into()).unwrap(), format);
        }
        let message = "md".parse::<Format>().unwrap_err().to_string();
        assert_eq!(message, "there is no format \"md\"; choose one of raw, markdown, jsonl, chunks, warc, archi");
    }
}
