//! The ways in which an API leads from one page of records to the next. A short page is never taken for the last.

use std::collections::HashSet;

use pgtrawl_model::{Keep, WebUrl};
use serde_json::Value;
use url::form_urlencoded;

use super::record::encode;
use super::{Api, Fault, Outcome, Record};

/// A server that hides records may give a few empty pages in a row, but not these many.
const MAX_EMPTY_PAGES: usize = 100;

#[derive(Clone, Copy)]
pub(crate) enum Paging<'a> {
    /// The `Link` header has the next page's URL.
    Link,
    /// The answer has it at this pointer.
    Url(&'a str),
    /// The answer has a token, which goes into a parameter.
    Token { pointer: &'a str, param: &'a str },
    /// This parameter counts pages, until one is empty.
    Number(&'a str),
    /// A parameter counts records, until a page is empty or the total at the pointer is reached.
    Offset { param: &'a str, total: Option<&'a str> },
    /// The server has a way of its own.
    Own(fn(&Page<'_>) -> Option<WebUrl>),
}

pub(crate) struct Page<'a> {
    pub(crate) url: &'a WebUrl,
    pub(crate) answer: &'a Value,
    pub(crate) records: &'a [Value],
    /// What the `Link` header says.
    pub(crate) next_link: Option<&'a str>,
}

impl Api<'_> {
    /// Hands `each` the records of every page. `pointer` says where an answer has them.
    pub(crate) async fn each_record(
        &mut self,
        call: &str,
        pointer: &str,
        paging: Paging<'_>,
        mut each: impl FnMut(&Value) -> Outcome + Send,
    ) -> Outcome {
        self.each_page(call, pointer, paging, |page| page.records.iter().try_for_each(&mut each)).await
    }

    /// The same for a list that is small enough to hold.
    pub(crate) async fn records(&mut self, call: &str, pointer: &str, paging: Paging<'_>) -> Outcome<Vec<Value>> {
        let mut records = Vec::new();
        let collect = |page: &Page<'_>| {
            records.extend_from_slice(page.records);
            Ok(())
        };
        self.each_page(call, pointer, paging, collect).await?;
        Ok(records)
    }

    pub(crate) async fn each_page(
        &mut self,
        call: &str,
        pointer: &str,
        paging: Paging<'_>,
        mut each: impl FnMut(&Page<'_>) -> Outcome + Send,
    ) -> Outcome {
        let mut next = Some(self.url(call)?);
        let mut seen = HashSet::new();
        let mut rows = 0;
        let mut empty_pages = 0;
        while let Some(url) = next {
            let response =
                self.page(url, if matches!(paging, Paging::Link) { Keep::Links } else { Keep::Body }).await?;
            let answer = response.json()?;
            let next_link = response.reply.header("link").and_then(next_link);
            let page = Page { url: &response.url, answer: &answer, records: records_in(&answer, pointer)?, next_link };
            rows += page.records.len();
            empty_pages = if page.records.is_empty() { empty_pages + 1 } else { 0 };
            self.check_size(rows)?;
            if empty_pages > MAX_EMPTY_PAGES {
                return Err(Fault::unreadable("its empty pages have no end; check how they are turned"));
            } else if page.records.is_empty() || seen.insert(answer.version(&[pointer])) {
                each(&page)?;
            } else if !paging.may_repeat(&page) {
                let url = page.url;
                return Err(Fault::unreadable(format!("{url} repeats an earlier page; check how pages are turned")));
            }
            next = paging.next(&page)?;
        }
        Ok(())
    }

    pub(crate) fn check_size(&self, rows: usize) -> Outcome {
        let limit = self.row_limit();
        if rows > limit {
            return Err(Fault::unreadable(format!("it lists over {limit} items; narrow it, or raise --max-pages")));
        }
        Ok(())
    }
}

fn records_in<'a>(answer: &'a Value, pointer: &str) -> Outcome<&'a [Value]> {
    if let Some(records) = answer.at(pointer).as_array() {
        return Ok(records);
    }
    let place = if pointer.is_empty() { "is no array".to_owned() } else { format!("has no array at {pointer}") };
    let hint = match pointer_to(answer, &|_, value| value.is_array()) {
        Some(found) => format!("it has one at {found}"),
        None => "check the address".to_owned(),
    };
    Err(Fault::unreadable(format!("its answer {place}; {hint}")))
}

/// The pointer of a wanted field, outside any array.
pub(crate) fn pointer_to(value: &Value, is_wanted: &dyn Fn(&str, &Value) -> bool) -> Option<String> {
    value.as_object()?.iter().find_map(|(key, value)| {
        let below = if is_wanted(key, value) { String::new() } else { pointer_to(value, is_wanted)? };
        Some(format!("/{}{below}", key.replace('~', "~0").replace('/', "~1")))
    })
}

impl Paging<'_> {
    fn next(self, page: &Page<'_>) -> Outcome<Option<WebUrl>> {
        let stated = |pointer| Some(page.answer.text(pointer)).filter(|text| !matches!(text.as_str(), "" | "false"));
        let number = |param| page.param(param).and_then(|value| value.parse::<usize>().ok());
        Ok(match self {
            Self::Link => page.next_link.map(|to| page.join(to)).transpose()?,
            Self::Url(pointer) => stated(pointer).map(|to| page.join(&to)).transpose()?,
            Self::Token { pointer, param } => {
                stated(pointer).map(|token| with_param(page.url, param, &token)).transpose()?
            }
            Self::Number(_) | Self::Offset { .. } if page.records.is_empty() => None,
            Self::Number(param) => {
                Some(with_param(page.url, param, &number(param).unwrap_or(0).saturating_add(1).to_string())?)
            }
            Self::Offset { param, total } => {
                let offset = number(param).unwrap_or(0).saturating_add(page.records.len());
                let total = total.and_then(|pointer| page.answer.at(pointer).as_u64());
                let goes_on = total.is_none_or(|total| (offset as u64) < total);
                goes_on.then(|| with_param(page.url, param, &offset.to_string())).transpose()?
            }
            Self::Own(next) => next(page),
        })
    }

    /// A call without a page's number is followed by page 1, which is the same page unless the server counts from 0.
    fn may_repeat(self, page: &Page<'_>) -> bool {
        matches!(self, Self::Number(param) if page.param(param).as_deref() == Some("1"))
    }
}

impl Page<'_> {
    pub(crate) fn param(&self, name: &str) -> Option<String> {
        param(self.url, name)
    }

    /// A server behind a proxy often names itself with the wrong scheme.
    fn join(&self, reference: &str) -> Outcome<WebUrl> {
        let url = self.url.join(reference)?;
        if url.site() != self.url.site() {
            return Ok(url);
        }
        Ok(WebUrl::parse(&format!("{}{}", self.url.origin(), &url.as_str()[url.origin().len()..]))?)
    }
}

pub(crate) fn param(url: &WebUrl, name: &str) -> Option<String> {
    form_urlencoded::parse(url.query()?.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// The other parameters keep their spelling.
pub(crate) fn with_param(url: &WebUrl, name: &str, value: &str) -> Outcome<WebUrl> {
    let is_other = |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| key != name);
    let own = format!("{}={}", encode(name), encode(value));
    let pairs: Vec<&str> = url.query().unwrap_or_default().split('&').filter(is_other).chain([own.as_str()]).collect();
    Ok(WebUrl::parse(&format!("{}?{}", url.without_query(), pairs.join("&")))?)
}

/// The target of the `next` relation in a `Link` header (RFC 8288).
fn next_link(header: &str) -> Option<&str> {
    let is_next = |attribute: &str| {
        let relations = attribute.trim().strip_prefix("rel").unwrap_or_default();
        relations.split(['=', '"', ' ', ',']).any(|relation| relation.eq_ignore_ascii_case("next"))
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, attributes)| attributes.split(';').any(is_next)).map(|(target, _)| target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_others_in_any_spelling() {
        for header in ["</a?x=1,2>; rel=next", "</z>; rel=\"prev\", </a?x=1,2>; type=x; rel=\"last next\", </y>"] {
            assert_eq!(next_link(header), Some("/a?x=1,2"), "{header}");
        }
        assert_eq!(next_link("</z>; rel=prev; title=next"), None);
    }

    #[test]
    fn a_parameter_is_replaced_and_the_others_keep_their_spelling() {
        let url = WebUrl::parse("http://a.org/x?page%5Bn%5D=1&q=a+b%20c").unwrap();
        assert_eq!(with_param(&url, "page[n]", "2 +").unwrap().query(), Some("q=a+b%20c&page%5Bn%5D=2%20%2B"));
    }
}
