//! What the addresses within a logbook mean.

use percent_encoding::percent_decode_str;
use pgtrawl_model::{BadUrl, WebUrl};

const ROOTS: [&str; 2] = ["elog", "elogs"];

/// Whether a line without a prefix names a logbook. A file that merely lies under `/elog/` does not.
pub(super) fn is_logbook(url: &WebUrl) -> bool {
    let (folders, name) = split(url.path());
    let is_file = name.rsplit_once('.').is_some_and(|(_, suffix)| suffix.starts_with(char::is_alphabetic));
    folders.split('/').any(is_root) && !is_file
}

/// The logbook that `url` lies in, and the entry if it names one.
pub(super) fn locate(url: &WebUrl) -> Result<(WebUrl, Option<u64>), BadUrl> {
    let (folders, name) = split(url.path());
    let parent = folders.rsplit('/').nth(1).unwrap_or_default();
    // Right under the root, a number is the name of a logbook.
    let entry = number(name).filter(|_| !parent.is_empty() && !is_root(parent));
    let is_within = name.is_empty() || entry.is_some() || name.strip_prefix("page").and_then(number).is_some();
    Ok((if is_within { url.join("./")? } else { url.join(&format!("./{name}/"))? }, entry))
}

/// The id of the entry that `link` shows, if that is in the same logbook as `page`.
pub(super) fn entry_id(page: &WebUrl, link: &WebUrl) -> Option<u64> {
    number(within(page, link)?)
}

/// The `yymmdd_hhmmss/name` of `link`, if it is an attachment of the same logbook as `page`.
pub(super) fn attachment<'a>(page: &WebUrl, link: &'a WebUrl) -> Option<&'a str> {
    let has_stamp = |rest: &&str| {
        let mut parts = rest.splitn(3, ['_', '/']);
        let mut is_six_digits = || parts.next().is_some_and(|part| part.len() == 6 && number(part).is_some());
        is_six_digits() && is_six_digits() && parts.next().is_some_and(|name| !name.is_empty())
    };
    within(page, link).filter(has_stamp)
}

/// Whether `url` is a menu command, such as Edit, Delete or Logout.
pub(super) fn is_command(url: &WebUrl) -> bool {
    url.query().unwrap_or_default().split('&').any(|pair| pair.to_ascii_lowercase().starts_with("cmd"))
}

/// The path of `link` from the folder of `page` on.
pub(super) fn within<'a>(page: &WebUrl, link: &'a WebUrl) -> Option<&'a str> {
    let own = split(page.path()).0;
    let (end, _) = link.path().match_indices('/').nth(own.matches('/').count() - 1)?;
    let (folders, rest) = link.path().split_at(end + 1);
    (link.site() == page.site() && !is_command(link) && fold(folders) == fold(own)).then_some(rest)
}

/// The server matches a logbook's name in any case, and spells a space in it as `+`.
fn fold(folders: &str) -> Vec<u8> {
    percent_decode_str(folders).map(|byte| if byte == b'+' { b' ' } else { byte.to_ascii_lowercase() }).collect()
}

/// The folders, with their final slash, and the last segment.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |at| at + 1))
}

fn is_root(segment: &str) -> bool {
    ROOTS.iter().any(|root| segment.eq_ignore_ascii_case(root))
}

fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_links_within_the_logbook_are_entries_or_attachments() {
        let page = WebUrl::parse("http://a.org/elog/ops/page2").unwrap();
        let link = |reference| page.join(reference).unwrap();
        let ids = ["../ops/7", "8?Type=x", "9?cmd=Delete", "../other/7", "//b.org/elog/ops/7", "page3", "1/2"];
        assert_eq!(ids.into_iter().filter_map(|to| entry_id(&page, &link(to))).collect::<Vec<_>>(), [7, 8]);
        let files = ["260101_120000/a.pdf", "260101_120000_a.pdf", "260101_120000/", "../x/260101_120000/a", "1_2/a"];
        assert_eq!(files.map(|to| attachment(&page, &link(to)).is_some()), [true, true, false, false, false]);
    }
}
