//! Reads SOURCE arguments: lines, list files and standard input.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, fs};

use encoding_rs::{UTF_16BE, UTF_16LE};
use pgtrawl_model::{decode, printable};
use pgtrawl_sources::{BadLine, Line, has_prefix, parse_line, redact};

/// Where a line was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// On the command line.
    Argument,
    /// In this list, at this line.
    List(String, usize),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument => f.write_str("command line"),
            Self::List(name, line) => write!(f, "{name}:{line}"),
        }
    }
}

/// A line that is neither blank nor a comment.
#[derive(Debug)]
pub struct SourceLine {
    pub origin: Origin,
    /// As it may be shown.
    pub text: String,
    pub meaning: Result<Line, BadLine>,
}

/// A list that cannot be read at all.
#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("cannot read the source list {name}: {cause}; give a list file, or a URL that begins with https://")]
    Unreadable { name: String, cause: io::Error },
    #[error("the source list {0} is not text; save it as plain text, one source a line")]
    Binary(String),
}

/// The lines of all `arguments`, in order.
pub fn read_sources(arguments: &[OsString]) -> Result<Vec<SourceLine>, ListError> {
    let mut lines = Vec::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        if is_a_line(&text) {
            lines.extend(source_line(Origin::Argument, &text));
            continue;
        }
        let (name, bytes) = if argument == "-" {
            let mut bytes = Vec::new();
            ("standard input".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (printable(&text), fs::read(argument))
        };
        let bytes = bytes.map_err(|cause| ListError::Unreadable { name: name.clone(), cause })?;
        lines.extend(read_list(&name, &bytes)?);
    }
    Ok(lines)
}

/// A list may well be called `git-repositories.txt`, so a prefix yields to a file of that name.
fn is_a_line(argument: &str) -> bool {
    argument.contains("://") || (has_prefix(argument) && !Path::new(argument).is_file())
}

fn read_list(name: &str, bytes: &[u8]) -> Result<Vec<SourceLine>, ListError> {
    let text = match bytes {
        // UTF-16 without a byte order mark, which begins with an ASCII character.
        [1..=127, 0, ..] => UTF_16LE.decode(bytes).0,
        [0, 1..=127, ..] => UTF_16BE.decode(bytes).0,
        _ => decode(bytes, "text/plain"),
    };
    if text.contains('\0') {
        return Err(ListError::Binary(name.to_owned()));
    }
    let numbered = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')).zip(1..);
    Ok(numbered.filter_map(|(line, number)| source_line(Origin::List(name.to_owned(), number), line)).collect())
}

fn source_line(origin: Origin, text: &str) -> Option<SourceLine> {
    Some(SourceLine { origin, meaning: parse_line(text).transpose()?, text: redact(text) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_reads_alike_in_every_encoding_and_line_ending() {
        let text = "# Références\nhttps://a.org/café\n\nnot a url\n";
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        let forms = [
            text.as_bytes().to_vec(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            text.chars().map(|c| c as u8).collect(),
            utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
            utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
            utf16(text, u16::to_le_bytes),
        ];
        for bytes in forms {
            let [good, bad] = &read_list("a.list", &bytes).unwrap()[..] else { panic!("{bytes:?}") };
            assert_eq!(good.meaning.as_ref().unwrap().name, "https://a.org/caf%C3%A9");
            assert_eq!((bad.origin.to_string().as_str(), bad.meaning.is_err()), ("a.list:4", true));
        }
    }

    #[test]
    fn a_spreadsheet_is_refused_whole() {
        assert!(matches!(read_list("a.xlsx", b"PK\x03\x04\x14\0\0\0"), Err(ListError::Binary(_))));
    }
}
