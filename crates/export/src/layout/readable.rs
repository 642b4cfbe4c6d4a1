//! Paths that read like their URL: `host/directory/name-HASH`.
//!
//! The hash alone keeps files apart, so the rest is free to be short and tidy.

use percent_encoding::percent_decode_str;
use pgtrawl_model::Key;

use super::portable::slug;
use super::{CHANGES, JSONL_BUNDLE, MANIFEST, WARC_BUNDLE};

const HASH_DIGITS: usize = 16;
const MAX_COMPONENT_BYTES: usize = 56;
/// With the name, the hash and the extension, a path stays within 200 of the 260 characters that Windows allows.
const MAX_DIRECTORY_BYTES: usize = 120;

/// The path of the document at `url`, without an extension. `url` may be any text.
pub(crate) fn stem(url: &str) -> String {
    let (authority, target) = split_url(url);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let (directories, name) = path.rsplit_once('/').unwrap_or(("", path));

    let mut stem = host_directory(authority);
    for directory in directories.split('/').filter(|segment| !segment.is_empty()).map(directory) {
        if stem.len() + 1 + directory.len() > MAX_DIRECTORY_BYTES {
            break;
        }
        stem.extend(["/", &directory]);
    }
    let hash = hex::encode(&Key::of(url).0[..HASH_DIGITS / 2]);
    format!("{stem}/{}-{hash}", file_name(name, query))
}

/// Whether `path` ends like a file of this layout.
pub(super) fn has_url_hash(path: &str) -> bool {
    let hash = path.rsplit_once('.').and_then(|(stem, _)| stem.rsplit_once('-'));
    hash.is_some_and(|(_, hash)| hash.len() == HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The host with its port, and all that follows. Unlike a URL parser, this takes what git calls a URL, too.
pub(crate) fn split_url(url: &str) -> (&str, &str) {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    (authority.rsplit('@').next().unwrap_or(authority), target)
}

fn host_directory(authority: &str) -> String {
    let name = directory(if authority.is_empty() { "local" } else { authority });
    if [MANIFEST, CHANGES, JSONL_BUNDLE, WARC_BUNDLE].contains(&name.as_str()) { name + "_" } else { name }
}

/// In lower case, so that the tree is the same where case is ignored, and never the name of a file.
fn directory(segment: &str) -> String {
    let name = slug(&percent_decode_str(segment).decode_utf8_lossy().to_lowercase(), MAX_COMPONENT_BYTES);
    if has_url_hash(&name) { name + "_" } else { name }
}

fn file_name(name: &str, query: &str) -> String {
    let is_extension = |text: &str| text.len() <= 5 && text.starts_with(|c: char| c.is_ascii_alphabetic());
    let name = match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() && is_extension(extension) => stem,
        _ if name.is_empty() => "index",
        _ => name,
    };
    let name = if query.is_empty() { name.to_owned() } else { format!("{name}_{query}") };
    slug(&percent_decode_str(&name).decode_utf8_lossy(), MAX_COMPONENT_BYTES)
}
