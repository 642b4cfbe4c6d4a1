//! Reads SOURCE arguments: lines, list files and standard input.

mod doubt;
mod rows;
mod table;
mod written;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, fs};

use pgtrawl_model::{decode, printable};
use pgtrawl_sources::{BadLine, Line, has_prefix, redact};

pub use doubt::Doubt;
use written::Reading;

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
    /// Why it may not mean what its author did.
    pub doubt: Option<Doubt>,
}

/// A list that cannot be read at all.
#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("cannot read the source list {name}: {cause}; give a list file, or a URL that begins with https://")]
    Unreadable { name: String, cause: io::Error },
    #[error("the source list {0} is not text; save it in UTF-8, as CSV or with one source a line")]
    Binary(String),
}

/// The lines of all `arguments`, in order.
pub fn read_sources(arguments: &[OsString]) -> Result<Vec<SourceLine>, ListError> {
    let mut lines = Vec::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        if is_a_line(&text) {
            lines.extend(written::read(&text).into_iter().map(|reading| source_line(Origin::Argument, reading)));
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
    let text = decode(bytes, "text/plain");
    if text.contains('\0') {
        return Err(ListError::Binary(name.to_owned()));
    }
    let lines: Vec<&str> = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')).collect();
    let is_sheet = [".csv", ".tsv"].iter().any(|extension| name.to_ascii_lowercase().ends_with(extension));
    let readings = table::read(&lines, is_sheet).unwrap_or_else(|| {
        let read = if is_sheet { written::read_row } else { written::read };
        let numbered = (1..).zip(&lines);
        numbered.flat_map(|(number, line)| read(line).into_iter().map(move |reading| (number, reading))).collect()
    });
    Ok(readings
        .into_iter()
        .map(|(number, reading)| source_line(Origin::List(name.to_owned(), number), reading))
        .collect())
}

fn source_line(origin: Origin, Reading { text, meaning, doubt }: Reading) -> SourceLine {
    SourceLine { origin, text: redact(&text), meaning, doubt }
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
        ];
        for bytes in forms {
            let [good, bad] = &read_list("a.list", &bytes).unwrap()[..] else { panic!("{bytes:?}") };
            assert_eq!(good.meaning.as_ref().unwrap().name, "https://a.org/caf%C3%A9");
            assert_eq!((bad.origin.to_string().as_str(), bad.meaning.is_err()), ("a.list:4", true));
        }
    }

    /// Each line as `NUMBER:PATH,DEPTH`, with `?` if it is doubted, or as `NUMBER!` if it is skipped. `@` is a site.
    fn digest(name: &str, text: &str) -> String {
        let show = |line: SourceLine| {
            let Origin::List(_, number) = line.origin else { unreachable!() };
            let Ok(Line { name, depth, .. }) = line.meaning else { return format!("{number}!") };
            let depth = depth.map(|depth| format!(",{depth}")).unwrap_or_default();
            format!(
                "{number}:{}{depth}{}",
                name.replace("https://a.org", ""),
                if line.doubt.is_some() { "?" } else { "" }
            )
        };
        let lines = read_list(name, text.replace('@', "https://a.org").as_bytes()).unwrap();
        lines.into_iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_table_gives_its_addresses_and_depths_whatever_else_it_holds() {
        for (name, text, wanted) in [
            ("a.csv", "url,depth\n@/a,2\n@/b,\n,\n", "2:/a,2 3:/b"),
            ("a.CSV", "sep=;\nOur pages, all;;\n\n#;Max. depth;Link\n1;2,0;@/a,x\n2; 1 ;a.org/b", "5:/a,x,2 6:/b,1"),
            ("a.csv", "Title,URL,Views,Depth\n\"Two\nlines, too\",@/a,70,2\nNode.js,@/b,5,3", "2:/a,2 4:/b,3"),
            ("a.csv", "Found on,URL\n@/x,@/a\n@/y,\"@/b,2\"", "2:/a 3:/b,2"),
            ("a.csv", "# Ours\n@/a,2.0\n#@/old,1\n@/b,\n@/c,3 # deep, too", "2:/a,2 4:/b 5:/c,3"),
            ("a.csv", "\"@/a\";\"2\"", "1:/a,2"),
            ("a.csv", "url,depth,note\n@/a,2,see\tthis\n@/b,1,", "2:/a,2 3:/b,1"),
            ("a.csv", "url,note\n@/a,\"see\tthis\"\n@/b,x\ty", "2:/a 3:/b"),
            ("a.csv", "@/a,2,see\tthis", "1:/a,2"),
            ("a.csv", "@/a;2,0\n@/b;1,0", "1:/a,2 2:/b,1"),
            ("a.csv", "Guide,@/a\nFAQ,@/b", "1:/a 2:/b"),
            ("a.tsv", "url\tnote\n@/a,x\tone, two; three", "2:/a,x"),
            ("a.txt", "# Sources\n@/a\t2", "2:/a,2"),
            ("a.txt", "Guide\t@/a\t2\nsitemap-@/s.xml", "1:/a,2 2:sitemap-/s.xml"),
            ("a.md", "# Ours\n- @/c\n\n| Page | Depth |\n|---|--:|\n| [A](@/a) | 2 |\n| @/b | |", "2:/c 6:/a,2 7:/b"),
        ] {
            assert_eq!(digest(name, text), wanted, "{text}");
        }
    }

    #[test]
    fn a_row_that_cannot_be_read_is_named() {
        let text = "Title,URL,Depth\nA,htp://a.org,1\nB,@/b,deep\nC,,1\nD,#REF!,1\nE,@/e,#N/A\nF,@/f,1";
        assert_eq!(digest("a.csv", text), "2! 3! 4! 5! 6! 7:/f,1");
        assert_eq!(digest("a.csv", "Adresse;Tiefe\n@/a;2\n@/b;1"), "2:/a? 3:/b");
        assert_eq!(digest("a.csv", "url,note\n@/a,\"5 inch\n@/b,x\n@/c,y"), "2:/a?");
    }

    #[test]
    fn a_list_of_lines_keeps_its_meaning_under_any_name() {
        let lines = "@/x,y,2\n@/b,3\t# deep\n\t@/c\n@/d,\t4";
        assert_eq!(digest("a.list", lines), "1:/x,y,2 2:/b,3 3:/c 4:/d,4");
        assert_eq!(digest("a.csv", lines), "1:/x,y,2? 2:/b,3 3:/c 4:/d,4");
        assert_eq!(digest("a.csv", "url,depth\n@/x,y,2\n@/b,3"), "2:/x,y,2? 3:/b,3");
        assert_eq!(digest("a.csv", "url\n@/x,y\n@/b;v=1,3"), "2:/x,y? 3:/b;v=1,3?");
        assert_eq!(digest("a.csv", "url,n\n@/a,2"), "2:/a?");
        assert_eq!(digest("a.csv", "@/a,note\n@/b,other"), "1:/a,note? 2:/b,other?");
    }

    #[test]
    fn markdown_and_invisible_marks_are_no_part_of_an_address() {
        let text = "```\n- @/a,2\n2. [ ] <@/b>\n* [C #1](@/c \"title\"),3\nSee [d](@/d) and [e](e.md).\n\u{200e}`@/f`\n---\nProse";
        assert_eq!(digest("a.md", text), "2:/a,2 3:/b 4:/c,3 5:/d 5! 6:/f 8!");
    }

    #[test]
    fn a_line_that_may_not_mean_what_it_says_keeps_its_meaning_and_is_doubted() {
        for text in [
            "@/a - a guide",
            "@/a 2",
            "@/a,@/b",
            "@/a,1,Ops",
            "@/a;2",
            "@/a,",
            "@/a.",
            "@/item,52007",
            "@/docs/*",
            "notes.txt",
            "https:/a.org",
        ] {
            let [line] = &read_list("a.list", text.replace('@', "https://a.org").as_bytes()).unwrap()[..] else {
                panic!("{text}")
            };
            let meaning = pgtrawl_sources::parse_line(&text.replace('@', "https://a.org")).unwrap();
            assert_eq!((line.meaning.as_ref().ok(), line.doubt.is_some()), (meaning.as_ref(), true), "{text}");
        }
        assert!(!digest("a.list", "@/user guide.pdf\n@/a_(b)\n@/go?to=@/b\n@/a, 2 # why.").contains("? "));
    }

    #[test]
    fn a_spreadsheet_is_refused_whole() {
        assert!(matches!(read_list("a.xlsx", b"PK\x03\x04\x14\0\0\0"), Err(ListError::Binary(_))));
    }
}
