//! Files that a tool wrote for another tool: lock files, minified code and source maps.

use super::choice::names_code;

const ENDINGS: [&str; 10] = [
    ".lock",
    ".lockfile",
    "-lock.json",
    "-lock.yaml",
    ".lock.json",
    "shrinkwrap.json",
    "go.sum",
    ".js.map",
    ".css.map",
    ".mjs.map",
];
/// Written code has lines of a tenth of this.
const MINIFIED_LINE_BYTES: usize = 500;
const MIN_MINIFIED_BYTES: usize = 2000;

pub(crate) fn names_generated(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ENDINGS.iter().any(|ending| name.ends_with(ending)) || names_code(&name) && name.contains(".min.")
}

/// Whether a script or a style sheet has been minified, whatever its name.
pub fn is_minified(path: &str, content: &[u8]) -> bool {
    names_code(path)
        && content.len() >= MIN_MINIFIED_BYTES
        && content.len() / (memchr::memchr_iter(b'\n', content).count() + 1) > MINIFIED_LINE_BYTES
}
