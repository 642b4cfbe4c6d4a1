//! Paths as they are spelled in URLs.

use std::borrow::Cow;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

/// All that RFC 3986 does not allow in a path.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub fn escape(path: &[u8]) -> String {
    percent_encode(path, ESCAPED).to_string()
}

pub(crate) fn unescape(url: &str) -> Cow<'_, str> {
    percent_decode_str(url).decode_utf8_lossy()
}

/// The URL of an absolute path, without `.`, `..` or a final slash. The root is `file://`.
pub fn file_url(path: &Path) -> String {
    let mut segments = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => segments.push(format!("/{}", escape(name.as_bytes()))),
            Component::ParentDir => drop(segments.pop()),
            _ => {}
        }
    }
    format!("file://{}", segments.concat())
}

/// Spells a path or a `file:` URL as documents do, and leaves other text alone.
pub fn as_url(text: &str) -> String {
    let is_path = ["/", "./", "../"].iter().any(|start| text.starts_with(start));
    let path = if is_path { std::path::absolute(text).ok() } else { path_of(text) };
    path.map_or_else(|| text.to_owned(), |path| file_url(&path) + if text.ends_with('/') { "/" } else { "" })
}

/// None for anything but a `file:///` URL.
pub fn path_of(url: &str) -> Option<PathBuf> {
    let path = url.strip_prefix("file://").filter(|path| path.starts_with('/'))?;
    Some(OsString::from_vec(percent_decode_str(path).collect()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_comes_back_from_its_url_which_a_browser_leaves_as_it_is() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let name = (0..12).map(|_| rng.u8(1..)).filter(|byte| *byte != b'/');
            let path = PathBuf::from(OsString::from_vec(b"/srv/x".iter().copied().chain(name).collect()));
            let url = file_url(&path);
            assert_eq!((path_of(&url).unwrap(), url::Url::parse(&url).unwrap().as_str()), (path, &*url));
        }
    }
}
