//! An ELOG logbook at `/elog/ops/` and at `/elog/shift+log/`, with the markup and the paging of the real server.

use std::sync::{Arc, Mutex};

use crate::{Pages, Response, Site, page};

const PAGE_SIZE: usize = 20;

/// A logbook that a test may change while it is served.
#[derive(Clone, Default)]
pub struct Logbook {
    listed: Arc<Mutex<Vec<u32>>>,
    /// `Last default`: without `?last=0`, the list has only this many entries.
    pub recent: Option<usize>,
    /// Responses that replace the logbook's own.
    pub overrides: Pages,
}

impl Logbook {
    /// Lists these entries, in this order. An entry is shown whether or not it is listed.
    pub fn list(&self, ids: impl IntoIterator<Item = u32>) -> &Self {
        *self.listed.lock().unwrap() = ids.into_iter().collect();
        self
    }

    /// Serves it, each answer after this many milliseconds.
    pub fn serve(&self, latency_ms: u64) -> Site {
        let logbook = self.clone();
        Site::new(move |hit| logbook.answer(&hit.target).after(latency_ms))
    }

    /// The page of an entry, with this HTML as its message and more of it in the head and after the message.
    pub fn entry(id: u32, head: &str, message: &str, tail: &str) -> Response {
        Response::html(format!(
            "<a href='{id}?cmd=Delete'>Delete</a><table class=listframe><tr><td class=attribhead>\
             Entry time:&nbsp;<b>3 March, 09:{id:02}</b>{head}</td></tr><tr><td><table><tr>\
             <td class=attribname>Subject:</td><td class=attribvalue>Shift {id}&nbsp;</td></tr></table></td></tr>\
             <tr><td class=messageframe>{message}</td></tr>{tail}</table>"
        ))
    }

    fn answer(&self, target: &str) -> Response {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let replaced = self.overrides.get(path);
        let folded = path.to_lowercase().replace("%20", "+");
        let book = ["/elog/ops/", "/elog/shift+log/"].into_iter().find(|book| folded.starts_with(book));
        let Some(book) = book.filter(|_| replaced.status == 404) else { return replaced };
        let name = &folded[book.len()..];
        if let Ok(id) = name.parse() {
            return Self::entry(id, "", &format!("<pre class=messagepre>Note {id}.</pre>"), "");
        }
        let Some(Ok(number)) = name.strip_prefix("page").map(str::parse::<usize>) else { return replaced };
        let listed = self.listed.lock().unwrap();
        if listed.is_empty() {
            return Response::html("<table class=listframe></table><table><td class=errormsg>No entries found</table>");
        }
        let shown = self.recent.filter(|_| query != "last=0").unwrap_or(listed.len());
        let pages: Vec<&[u32]> = listed[..shown].chunks(PAGE_SIZE).collect();
        let entries = pages.get(number - 1).or(pages.first()).copied().unwrap_or_default();
        let mut links = vec!["?cmd=Logout".to_owned(), "../other/7".to_owned()];
        links.extend((1..=pages.len()).map(|number| format!("page{number}")));
        links.extend(entries.iter().flat_map(|id| [format!("{book}{id}"), format!("{id}?cmd=Edit")]));
        page("ops", &links.iter().map(String::as_str).collect::<Vec<_>>())
    }
}
