//! Lines that can be read, but probably not as their author meant.

use std::fmt;

use pgtrawl_sources::Line;

/// No site is this deep, so such a number is more likely the end of an address.
const MAX_LIKELY_DEPTH: u32 = 1000;
const FILE_EXTENSIONS: [&str; 8] = ["txt", "csv", "tsv", "list", "html", "pdf", "docx", "xlsx"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Remark,
    DepthWithoutComma,
    SecondAddress,
    FurtherCells,
    Punctuation,
    Wildcard,
    MistypedScheme,
    LargeDepth,
    FileName,
    DecomposedAccent,
    /// A table has a column of small numbers, which is not taken for depths.
    IgnoredNumbers,
    /// A table's row is read as one address, although it holds a comma or a semicolon.
    UnquotedSeparator,
    /// A table without a header has cells between its addresses and its depths.
    IgnoredCells,
    /// A quoted cell holds what looks like further rows.
    OpenQuote,
}

impl Doubt {
    /// `line` is what `text` was read as.
    pub(super) fn of(text: &str, line: &Line) -> Option<Self> {
        let text = without_comment(text).trim();
        let address = line.depth.and_then(|_| text.rsplit_once(',')).map_or(text, |(address, _)| address.trim_end());
        let is_number = |word: &str| word.trim().parse::<f32>().is_ok_and(f32::is_finite);
        let path = address.split('?').next().unwrap_or_default();
        let extension = path.rsplit_once('.').map(|(_, extension)| extension).filter(|extension| {
            (1..=5).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        });
        // A folder on disk may well have spaces in its name.
        let is_on_web = line.name.contains("http://") || line.name.contains("https://");
        let last_word = address.rsplit_once(char::is_whitespace).map(|(_, word)| word).filter(|_| is_on_web);
        let later_cells = || path.split([',', ';']).skip(1);
        Some(match last_word {
            Some(word) if is_number(word) => Self::DepthWithoutComma,
            Some(_) if extension.is_none() => Self::Remark,
            _ if later_cells().any(|cell| cell.contains("://")) => Self::SecondAddress,
            _ if address.ends_with([',', ';']) || later_cells().any(is_number) => Self::FurtherCells,
            _ if address.ends_with(['.', '"', '\'', '”', '>']) && is_on_web => Self::Punctuation,
            _ if address.ends_with(')') && !address.contains('(') => Self::Punctuation,
            _ if is_on_web
                && !address.contains("://")
                && (address.contains(":/") || address.starts_with("http//") || address.starts_with("https//")) =>
            {
                Self::MistypedScheme
            }
            _ if address.ends_with('*') => Self::Wildcard,
            _ if line.depth.is_some_and(|depth| depth > MAX_LIKELY_DEPTH) => Self::LargeDepth,
            _ if !address.contains('/') && extension.is_some_and(|own| FILE_EXTENSIONS.contains(&own)) => {
                Self::FileName
            }
            _ if is_on_web && address.contains(|c| ('\u{300}'..='\u{36f}').contains(&c)) => Self::DecomposedAccent,
            _ => return None,
        })
    }
}

/// A comment begins at a `#` after white space.
pub(super) fn without_comment(text: &str) -> &str {
    let mut marks = text.match_indices('#').map(|(at, _)| at);
    marks.find(|at| text[..*at].ends_with(char::is_whitespace)).map_or(text, |at| &text[..at])
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Remark => "its words are part of the address; write a remark after ' #', and a space as %20",
            Self::DepthWithoutComma => "its number is part of the address; write a depth after a comma",
            Self::SecondAddress => "it seems to hold two addresses; write one a line",
            Self::FurtherCells => {
                "what looks like further cells is part of the address; write only ADDRESS,DEPTH, or name a table *.csv"
            }
            Self::Punctuation => "its last character is part of the address; remove it if it is punctuation",
            Self::MistypedScheme => "its scheme is taken for a host's name; begin it with https://",
            Self::Wildcard => "a * is no wildcard here; give a depth, and --include for a pattern",
            Self::LargeDepth => "its last number is the depth; if it belongs to the address, add ,1",
            Self::FileName => "it looks like a file's name, and is taken for a host's; write a whole URL",
            Self::DecomposedAccent => "an accent is stored apart from its letter, which few sites do; type it again",
            Self::IgnoredNumbers => "a column of numbers is ignored; if it holds depths, head it 'depth'",
            Self::UnquotedSeparator => "the whole row is read as the address; quote it, or head every column",
            Self::IgnoredCells => {
                "the cells before its depth are ignored; quote an address that has a comma, or add a header"
            }
            Self::OpenQuote => "a quoted cell runs on over later lines, whose addresses are not read; close its quote",
        })
    }
}
