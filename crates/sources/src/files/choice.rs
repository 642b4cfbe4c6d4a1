//! Which files are documents: every text file, and every document that can be converted.

use pgtrawl_model::{
    Media, decode, holds_private_key, is_secret_folder, is_secret_name, names_a_convertible, names_an_asset,
    sniff_content_type,
};

use super::housekeeping::{is_housekeeping_folder, is_housekeeping_name};
use super::skip::Skip;

const SKIPPED_FOLDERS: [&str; 11] = [
    ".git",
    "node_modules",
    ".venv",
    "venv",
    "__pycache__",
    ".idea",
    ".vscode",
    ".hg",
    ".svn",
    ".ipynb_checkpoints",
    "lost+found",
];
/// Among files these are code. On a site they may name a page, such as `/guides/node.js`.
const SOURCE_ASSETS: [&str; 3] = ["css", "js", "mjs"];
/// Text files that may be of any size. Others over the limit are data or logs.
const PROSE: [&str; 10] = ["md", "markdown", "mdx", "txt", "text", "rst", "adoc", "asciidoc", "tex", "org"];
const MAX_TEXT_BYTES: u64 = 1_000_000;
/// As far as git itself looks for a NUL to call a file binary.
const BINARY_PROBE_BYTES: usize = 8000;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
const MAX_LFS_POINTER_BYTES: usize = 1024;

/// Whether a folder of this name is looked into.
pub fn check_folder(name: &str) -> Result<(), Skip> {
    if is_secret_folder(name) {
        Err(Skip::Secret)
    } else if SKIPPED_FOLDERS.contains(&name) {
        Err(Skip::Folder)
    } else if is_housekeeping_folder(name) {
        Err(Skip::Housekeeping)
    } else {
        Ok(())
    }
}

/// Whether a file of this name and size is worth reading.
pub fn check_name(name: &str, bytes: u64) -> Result<(), Skip> {
    if is_secret_name(name) {
        Err(Skip::Secret)
    } else if is_housekeeping_name(name) {
        Err(Skip::Housekeeping)
    } else if bytes == 0 {
        Err(Skip::Empty)
    } else if names_an_asset(name) && !names_code(name) {
        Err(Skip::Binary)
    } else if bytes > MAX_TEXT_BYTES && !names_a_convertible(name) && !PROSE.contains(&&*suffix(name)) {
        Err(Skip::TooLarge)
    } else {
        Ok(())
    }
}

pub(crate) fn names_code(path: &str) -> bool {
    SOURCE_ASSETS.contains(&&*suffix(path))
}

/// The folders of tools that `--include` can bring back. Those of version control may hold credentials.
pub(crate) fn tool_folders() -> impl Iterator<Item = &'static str> {
    SKIPPED_FOLDERS.into_iter().filter(|name| ![".git", ".hg", ".svn"].contains(name))
}

/// `wanted` are folders of tools that are read all the same.
pub(crate) fn check_path(path: &str, bytes: u64, wanted: &[String]) -> Result<(), Skip> {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    folders.split('/').filter(|folder| !wanted.iter().any(|name| name == folder)).try_for_each(check_folder)?;
    check_name(name, bytes)
}

/// The type of a file that was worth reading, if it is a document.
pub fn content_type(path: &str, content: &[u8]) -> Result<String, Skip> {
    let sniffed = sniff_content_type("application/octet-stream", path, content);
    match Media::of(&sniffed) {
        Media::Pdf | Media::Office | Media::Mail => return Ok(sniffed),
        Media::Notebook => return check_text(content).map(|()| sniffed),
        _ => {}
    }
    let is_utf16 = content.starts_with(b"\xff\xfe") || content.starts_with(b"\xfe\xff");
    if !is_utf16 && content.iter().take(BINARY_PROBE_BYTES).any(|byte| *byte == 0) {
        return Err(Skip::Binary);
    } else if content.trim_ascii().is_empty() {
        return Err(Skip::Empty);
    }
    check_text(content)?;
    let content_type = match &*suffix(path) {
        "html" | "htm" => "text/html",
        "rtf" if content.starts_with(b"{\\rtf") => "application/rtf",
        ending if content.len() as u64 > MAX_TEXT_BYTES && !PROSE.contains(&ending) => return Err(Skip::TooLarge),
        "md" | "markdown" | "mdx" => "text/markdown",
        "json" => "application/json",
        "csv" => "text/csv",
        _ => "text/plain",
    };
    Ok(content_type.to_owned())
}

/// What keeps out even a page of the documentation.
pub(crate) fn check_text(content: &[u8]) -> Result<(), Skip> {
    if content.starts_with(LFS_POINTER) && content.len() < MAX_LFS_POINTER_BYTES {
        Err(Skip::LfsPointer)
    } else if holds_private_key(&decode(content, "")) {
        Err(Skip::PrivateKey)
    } else {
        Ok(())
    }
}

/// In lower case, without the dot.
pub(crate) fn suffix(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map(|(_, suffix)| suffix.to_ascii_lowercase()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_on_size_binds_text_alone() {
        for (path, bytes, verdict) in [
            ("Dockerfile", 1, Ok(())),
            ("web/site.css", MAX_TEXT_BYTES, Ok(())),
            ("thesis.PDF", 50_000_000, Ok(())),
            ("fit.ipynb", 5_000_000, Ok(())),
            ("data.csv", MAX_TEXT_BYTES + 1, Err(Skip::TooLarge)),
            ("plot.svg", 1, Err(Skip::Binary)),
            ("web/dist/a.pdf", 1, Ok(())),
            ("thesis.md", 5_000_000, Ok(())),
            ("web/node_modules/a.pdf", 1, Err(Skip::Folder)),
            ("home/.ssh/config", 1, Err(Skip::Secret)),
        ] {
            assert_eq!(check_path(path, bytes, &[]), verdict, "{path}");
        }
    }

    #[test]
    fn the_bytes_decide_what_a_name_only_promises() {
        let cases: [(&str, &[u8], Result<&str, Skip>); 9] = [
            ("scan", b"%PDF-1.4\0", Ok("application/pdf")),
            ("README.doc", b"caf\xe9", Ok("text/plain")),
            ("notes.txt", b"\xff\xfea\0", Ok("text/plain")),
            ("view.php", b"<html>", Ok("text/plain")),
            ("._talk.pptx", b"\0\x05\x16\x07", Err(Skip::Binary)),
            ("a.txt", b" \n", Err(Skip::Empty)),
            ("a.pdf", b"version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 9\n", Err(Skip::LfsPointer)),
            ("fit.ipynb", b"{}", Ok("application/x-ipynb+json")),
            ("a.mdx", b"# A", Ok("text/markdown")),
        ];
        for (path, content, verdict) in cases {
            assert_eq!(content_type(path, content), verdict.map(str::to_owned), "{path}");
        }
    }
}
