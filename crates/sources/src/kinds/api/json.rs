//! Any paged JSON API. Its section says where the records are, and which of their values make a document.

use std::collections::{BTreeSet, HashMap};

use pgtrawl_model::{SourceKind, WebUrl};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::collection::paging::{Page, pointer_to};
use crate::collection::{
    Api, Article, Collection, Confirmation, Content, Endpoint, Fault, Listed, Listing, Markup, Outcome, Paging, Record,
    encode,
};
use crate::kinds::address::{BadLine, web_url};

#[derive(Serialize, Deserialize)]
pub(crate) struct JsonApi {
    url: WebUrl,
    #[serde(flatten)]
    shape: Shape,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Shape {
    records: Pointer,
    next_page: Option<Pointer>,
    page_param: Option<String>,
    offset_param: Option<String>,
    record_url: Template,
    record_title: Template,
    record_text: Template,
    record_format: Markup,
}

/// As in RFC 6901.
#[derive(Default, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Pointer(String);

/// A text in which `{/pointer}` stands for a value of the record.
#[derive(Default, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Template(String);

impl Collection for JsonApi {
    type Server = ();
    /// The listing holds all that there is to read.
    type Item = std::convert::Infallible;
    const NAME: &str = "json";
    const PREFIX: &str = "json-";
    const LABEL: &str = "JSON API";
    const SETTINGS: &[&str] = &[
        "records",
        "next-page",
        "page-param",
        "offset-param",
        "record-url",
        "record-title",
        "record-text",
        "record-format",
    ];
    const SOURCE: SourceKind = SourceKind::Json;
    const CONFIRMATION: Confirmation = Confirmation::ListAgain;

    fn parse(text: &str) -> Result<Self, BadLine> {
        Ok(Self { url: web_url(text)?, shape: Shape::default() })
    }

    fn normal_form(&self) -> String {
        self.url.to_string()
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint::at(&self.url)
    }

    async fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> Outcome {
        let Shape { records, record_url, record_title, record_text, .. } = &self.shape;
        if record_url.0.is_empty() || record_text.0.is_empty() {
            return Err(Fault::unreadable(format!(
                "it needs record-url and record-text, such as \"/case/{{/id}}\" and \"{{/text}}\"; set them under \
                 [sources.\"{}{}\"]",
                Self::PREFIX,
                self.url
            )));
        }
        let content = &mut listing.content;
        let templates = [record_url, record_title, record_text];
        let mut unmet: BTreeSet<&str> = templates.into_iter().flat_map(Template::pointers).collect();
        let mut bodies = HashMap::new();
        let mut is_first = true;
        let mut is_empty = true;
        api.each_page(self.url.as_str(), &records.0, self.shape.paging()?, |page| {
            if std::mem::take(&mut is_first) {
                self.shape.check_paging(page)?;
            }
            for record in page.records {
                is_empty = false;
                unmet.retain(|pointer| record.pointer(pointer).is_none());
                self.article(record)?.add_to(content);
                let Some(draft) = content.documents.pop() else { continue };
                // A record may come twice when pages shift.
                match bodies.insert(draft.url.clone(), draft.body()) {
                    None => content.documents.push(draft),
                    Some(body) if body == draft.body() => {}
                    Some(_) => content.flawed.push((draft.url, "several records have it; check record-url".to_owned())),
                }
            }
            Ok(())
        })
        .await?;
        match unmet.first().filter(|_| !is_empty) {
            Some(pointer) => Err(Fault::unreadable(format!("no record has {pointer}; check the templates"))),
            None => Ok(()),
        }
    }

    async fn read(&self, _: &mut Api<'_>, (): &(), listed: &Listed<Self::Item>, _: &mut Content) -> Outcome {
        match listed.item {}
    }
}

impl JsonApi {
    fn article(&self, record: &Value) -> Outcome<Article> {
        let Shape { record_url, record_title, record_text, record_format, .. } = &self.shape;
        if let Some(pointer) = record_url.pointers().find(|pointer| record.text(pointer).is_empty()) {
            return Err(Fault::unreadable(format!("a record has no {pointer}; check record-url")));
        }
        // A value that begins the template is an address, and any other is a part of one.
        let is_address = |before: &str| before.is_empty() || before == self.url.origin();
        let part = |value: String| if value.starts_with('/') { value } else { encode(&value) };
        let reference = record_url.fill(record, |before, value| if is_address(before) { value } else { part(value) });
        // The fragment stays, since it may be all that tells records apart.
        let url = Url::parse(self.url.as_str()).and_then(|base| base.join(&reference)).ok();
        let url = url.filter(|url| WebUrl::parse(url.as_str()).is_ok() && url.password().is_none());
        let url = url.ok_or_else(|| Fault::unreadable("a record's URL is no web address; check record-url"))?;
        Ok(Article {
            url: url.into(),
            markup: *record_format,
            title: record_title.fill(record, |_, value| value),
            text: record_text.fill(record, |_, value| value),
            ..Article::default()
        })
    }
}

impl Shape {
    fn paging(&self) -> Outcome<Paging<'_>> {
        match (&self.next_page, &self.page_param, &self.offset_param) {
            (None, None, None) => Ok(Paging::Link),
            (Some(Pointer(pointer)), None, None) => Ok(Paging::Url(pointer)),
            (None, Some(param), None) => Ok(Paging::Number(param)),
            (None, None, Some(param)) => Ok(Paging::Offset { param, total: None }),
            (Some(Pointer(pointer)), Some(param), None) => Ok(Paging::Token { pointer, param }),
            _ => Err(Fault::unreadable("offset-param goes with neither next-page nor page-param; keep one way")),
        }
    }

    /// With a wrong or missing `next-page`, the first page would pass for the whole listing.
    fn check_paging(&self, first: &Page<'_>) -> Outcome {
        let is_settled = match self.paging()? {
            Paging::Url(pointer) | Paging::Token { pointer, .. } => first.answer.pointer(pointer).is_some(),
            Paging::Link => first.next_link.is_some(),
            _ => true,
        };
        let leads_on = |key: &str, value: &Value| {
            key.to_ascii_lowercase().contains("next")
                && (value.is_object() || value.as_str().is_some_and(|to| !to.is_empty()))
        };
        match pointer_to(first.answer, &leads_on).filter(|_| !is_settled) {
            Some(found) => {
                let stated = self.next_page.as_ref().map(|pointer| format!(", and nothing at {}", pointer.0));
                let stated = stated.unwrap_or_default();
                Err(Fault::unreadable(format!("its answer has a next page at {found}{stated}; set next-page to that")))
            }
            None => Ok(()),
        }
    }
}

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() || text.starts_with('/') {
            return Ok(Self(text));
        }
        Err(format!(
            "a pointer begins with a slash; write \"/{}\"",
            text.trim_start_matches(['$', '.']).replace('.', "/")
        ))
    }
}

impl TryFrom<String> for Template {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let template = Self(text);
        let is_closed = template.0.split("{/").skip(1).all(|rest| rest.contains('}'));
        if template.0.is_empty() || (is_closed && template.pointers().next().is_some()) {
            return Ok(template);
        }
        Err("it must name a value of the record, as {/id} or {/answer/text} do")
    }
}

impl Template {
    /// Each piece of text, with the pointer that follows it.
    fn pieces(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0.split_inclusive('}').map(|piece| match piece.rfind("{/").zip(piece.strip_suffix('}')) {
            Some((at, open)) => (&open[..at], Some(&open[at + 1..])),
            None => (piece, None),
        })
    }

    fn pointers(&self) -> impl Iterator<Item = &str> {
        self.pieces().filter_map(|(_, pointer)| pointer)
    }

    /// `spell` gets the text so far and a value.
    fn fill(&self, record: &Value, spell: impl Fn(&str, String) -> String) -> String {
        let mut text = String::new();
        for (piece, pointer) in self.pieces() {
            text += piece;
            let value = pointer.map(|pointer| spell(&text, words(record.at(pointer))));
            text.extend(value);
        }
        text
    }
}

fn words(value: &Value) -> String {
    match value {
        Value::Array(values) => values.iter().map(words).collect::<Vec<_>>().join(", "),
        Value::Object(_) => value.to_string(),
        scalar => scalar.text(""),
    }
}
