//! An ELOG logbook: its list pages give the entries, and each entry gives a text and its attachments.

mod address;
mod index;
mod page;

use std::collections::BTreeMap;
use std::sync::Arc;

use pgtrawl_model::{Document, FailureKind, FetchError, FetchKind, PackedBody, Seed, SourceKind, WebUrl, decode};
use serde::{Deserialize, Serialize};

use crate::engine::visit::Visitor;
use crate::http::follow::{Landing, Miss, Route, fail_seed, follow, read};
use crate::kinds::address::{BadLine, web_url};
use crate::kinds::kind::Kind;
use crate::{Entry, Exclusion, Lead, Profile, Source};
use index::Index;
use page::EntryPage;

/// Metadata that an attribute of the same name must not replace.
const RESERVED_KEYS: [&str; 6] = ["url", "entry_id", "elog_entry", "scraper", "file_name", "content_type"];

#[derive(Serialize, Deserialize)]
pub(crate) struct Logbook {
    /// With a final slash.
    url: WebUrl,
    /// The one entry that is wanted, with its thread, if not all are.
    entry: Option<u64>,
}

enum Part {
    Entry,
    Attachment,
}

impl Kind for Logbook {
    const NAME: &str = "elog";
    const PREFIX: Option<&str> = Some("elog-");

    fn recognises(url: &WebUrl) -> bool {
        address::is_logbook(url)
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        let (url, entry) = address::locate(&web_url(text)?)?;
        Ok(Self { url, entry })
    }

    fn normal_form(&self) -> String {
        format!("{}{}", self.url, self.entry.map(|id| id.to_string()).unwrap_or_default())
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile { leads_by: Lead::Listing, ..Profile::at(&self.url, "ELOG logbook") }
    }

    async fn visit(&self, visit: &mut Visitor, entry: Entry) {
        match entry.part() {
            None => seed(visit, &self.url, self.entry).await,
            // The step already holds whatever went wrong.
            Some((url, Part::Entry)) => drop(keep_entry(visit, url).await),
            Some((url, Part::Attachment)) => attachment(visit, url).await,
        }
    }
}

async fn seed(visit: &mut Visitor, logbook: &WebUrl, only: Option<u64>) {
    if let Some(url) = only.and_then(|id| logbook.join(&id.to_string()).ok()) {
        let miss = keep_entry(visit, &url).await.err();
        return fail_seed(visit, &url, miss);
    }
    let index = Index::of(visit, logbook).await;
    for id in index.ids.iter().rev() {
        queue(visit, &index.page, &id.to_string(), Part::Entry);
    }
}

async fn attachment(visit: &mut Visitor, url: &WebUrl) {
    let source = Arc::clone(&visit.source);
    let may_hop = |to: &WebUrl| admit(&source, url, to);
    if let Ok(landing) = follow(visit, url, Route { may_hop: &may_hop, ..Route::open(FetchKind::Anonymous) }).await {
        let _ = visit.keep(&landing.url, &landing.reply, SourceKind::Elog);
    }
}

async fn keep_entry(visit: &mut Visitor, url: &WebUrl) -> Result<(), Miss> {
    let source = Arc::clone(&visit.source);
    let may_hop = |to: &WebUrl| admit(&source, url, to);
    let parse = |landing: &Landing, body: Vec<u8>| {
        let page = EntryPage::parse(&decode(&body, &landing.reply.content_type));
        let id =
            address::entry_id(&landing.url, &landing.url).filter(|_| page.shows_an_entry() || page.notice.is_some());
        Ok((id.ok_or("it shows no logbook entry")?, page, landing.reply.links.unpack()))
    };
    let route = Route { may_hop: &may_hop, ..Route::open(FetchKind::Anonymous) };
    let (url, (id, page, links)) = read(visit, url, route, parse).await?;
    if !page.shows_an_entry() {
        visit.fail(
            url.as_str(),
            &FetchError::new(FailureKind::Unreadable, format!("the logbook says: {}", page.notice.unwrap_or_default())),
            false,
        );
        return Err(Miss::Failed);
    }
    // A list of collapsed threads shows no replies.
    for id in page.thread.iter().filter_map(|link| address::entry_id(&url, &url.join(link).ok()?)) {
        queue(visit, &url, &id.to_string(), Part::Entry);
    }
    if page.is_draft {
        return Err(Miss::Excluded(visit.exclude(&url, Exclusion::Draft)));
    }
    let body = PackedBody::new(text(&url, id, &page).as_bytes());
    visit.step.documents.push(Document {
        url: url.to_string(),
        body: body.id,
        content_type: "text/plain; charset=utf-8".to_owned(),
        source: SourceKind::Elog,
        metadata: metadata(id, &page),
        aliases: Vec::new(),
        labels: Default::default(),
        seed: 0,
    });
    visit.step.derived.push(body);
    for name in links.iter().filter_map(|link| address::attachment(&url, link)) {
        queue(visit, &url, name, Part::Attachment);
    }
    Ok(())
}

fn queue(visit: &mut Visitor, page: &WebUrl, reference: &str, part: Part) {
    let Ok(url) = page.join(reference) else { return };
    match admit(&visit.source, page, &url) {
        Ok(()) => visit.step.next.push(Entry::own(url, part)),
        Err(rule) => drop(visit.exclude(&url, rule)),
    }
}

fn admit(source: &Source, from: &WebUrl, to: &WebUrl) -> Result<(), Exclusion> {
    if address::is_command(to) {
        Err(Exclusion::Action)
    } else {
        crate::http::page::admit(source, to, to.site() == from.site())
    }
}

fn text(url: &WebUrl, id: u64, page: &EntryPage) -> String {
    let logbook = url.join("./").unwrap_or_else(|_| url.clone());
    let fields: String = page.fields.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
    format!("ELOG entry {id} of {logbook}\nScraper: elog\n{fields}\n{}\n", page.message.as_deref().unwrap_or_default())
}

fn metadata(id: u64, page: &EntryPage) -> BTreeMap<String, String> {
    let key = |name: &str| match name.to_lowercase().replace(' ', "_") {
        key if RESERVED_KEYS.contains(&key.as_str()) => format!("attribute_{key}"),
        key => key,
    };
    let mut metadata: BTreeMap<_, _> = page.fields.iter().map(|(name, value)| (key(name), value.clone())).collect();
    if let Some(subject) = metadata.get("subject").cloned() {
        metadata.entry("title".to_owned()).or_insert(subject);
    }
    let own = [("entry_id", id.to_string()), ("elog_entry", "True".to_owned()), ("scraper", "elog".to_owned())];
    metadata.extend(own.map(|(key, value)| (key.to_owned(), value)));
    metadata
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attribute_cannot_replace_the_url_or_the_id() {
        let fields =
            [("URL", "x"), ("Entry ID", "y"), ("Subject", "z")].map(|(name, value)| (name.into(), value.into()));
        let metadata = metadata(7, &EntryPage { fields: fields.into(), ..EntryPage::default() });
        assert_eq!(
            ["attribute_url", "attribute_entry_id", "entry_id", "title"].map(|key| &*metadata[key]),
            ["x", "y", "7", "z"]
        );
        assert!(!metadata.contains_key("url"));
    }
}
