//! Finds the space in any of the addresses that Confluence shows.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::collection::Root;
use crate::collection::paging::param;
use crate::files::{escape, unescape};
use crate::kinds::address::{BadLine, web_url};

const FOLDERS: [&str; 4] = ["/spaces/", "/display/", "/pages/", "/x/"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Place {
    /// Its key, as in a URL.
    Space(String),
    /// The space of the page with this id.
    SpaceOf(u64),
}

pub(super) fn parse(text: &str) -> Result<(Root, Place), BadLine> {
    let url = web_url(text)?;
    let form = || BadLine::Form("confluence-https://host/spaces/KEY, or the address of a page");
    let found = FOLDERS.into_iter().filter_map(|folder| Some((folder, url.path().split_once(folder)?)));
    let (folder, (base, rest)) = found.min_by_key(|(_, (base, _))| base.len()).ok_or_else(form)?;
    let name = rest.split('/').next().unwrap_or_default();
    let space = |key: &str| (!key.is_empty()).then(|| Place::Space(escape(key.as_bytes())));
    let place = match folder {
        _ if name.ends_with(".action") => {
            let key = param(&url, "spaceKey").or_else(|| param(&url, "key"));
            key.and_then(|key| space(&key)).or_else(|| param(&url, "pageId")?.parse().ok().map(Place::SpaceOf))
        }
        "/x/" => page_of_tiny_link(name).map(Place::SpaceOf),
        "/pages/" => None,
        _ => space(&unescape(name)),
    };
    let base = if base.is_empty() && url.host().ends_with(".atlassian.net") { "/wiki" } else { base };
    Ok((Root::of(&url, base)?, place.ok_or_else(form)?))
}

/// It is the id's bytes from the lowest on, in base64 with other signs and without the final zeros.
fn page_of_tiny_link(code: &str) -> Option<u64> {
    let bytes = STANDARD.decode(format!("{:A<12}", code.replace('-', "/").replace('_', "+"))).ok()?;
    Some(u64::from_le_bytes(*bytes.first_chunk()?)).filter(|id| *id > 0)
}
