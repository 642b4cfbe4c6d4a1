//! What a listing or an item gives, and how that enters the step.

use std::collections::BTreeMap;
use std::sync::Arc;

use pgtrawl_model::{BodyRef, Document, Failure, FailureKind, FetchError, PackedBody, Reply, WebUrl, printable};

use super::item::{Task, Work};
use super::{Collection, Configured};
use crate::Exclusion;
use crate::engine::visit::Visitor;
use crate::files::{archive, check_name, unescape};

pub(crate) type Metadata = BTreeMap<String, String>;

#[derive(Default)]
pub(crate) struct Content {
    pub(crate) documents: Vec<Draft>,
    /// Each is downloaded by a visit of its own.
    pub(crate) files: Vec<File>,
    /// ZIP files by URL, whose members are documents.
    archives: Vec<(String, Reply, Metadata)>,
    /// By URL.
    pub(crate) left_out: Vec<(String, Exclusion)>,
    /// URLs that cannot be documents, and why. They are reported, and fail nothing else.
    pub(crate) flawed: Vec<(String, String)>,
    /// It holds for all the documents and files.
    pub(crate) is_restricted: bool,
}

/// A document before the source's rules are applied to it.
pub(crate) struct Draft {
    pub(crate) url: String,
    body: BodyRef,
    /// None for a body that was served, and so is stored already.
    derived: Option<PackedBody>,
    content_type: String,
    metadata: Metadata,
    pub(super) is_restricted: bool,
}

pub(crate) struct File {
    /// That of its document.
    pub(crate) url: String,
    pub(crate) download: WebUrl,
    pub(crate) name: String,
    pub(crate) bytes: Option<u64>,
    pub(crate) version: Option<String>,
    pub(crate) metadata: Metadata,
}

impl Draft {
    pub(crate) fn derived(url: String, content_type: &str, text: &str, metadata: Metadata) -> Self {
        let packed = PackedBody::new(text.as_bytes());
        let content_type = format!("{content_type}; charset=utf-8");
        Self { url, body: packed.id, derived: Some(packed), content_type, metadata, is_restricted: false }
    }

    fn served(url: String, body: BodyRef, content_type: String, metadata: Metadata) -> Self {
        Self { url, body, derived: None, content_type, metadata, is_restricted: false }
    }

    pub(crate) fn body(&self) -> BodyRef {
        self.body
    }
}

impl Content {
    /// Adds what [`super::Api::download`] gave.
    pub(crate) fn add_served(&mut self, url: &str, reply: Reply, metadata: Metadata) {
        if archive::is_archive(&reply) {
            self.archives.push((url.to_owned(), reply, metadata));
        } else if let Some(body) = reply.body {
            self.documents.push(Draft::served(url.to_owned(), body, reply.content_type, metadata));
        }
    }

    /// It has nothing yet.
    pub(super) fn new(is_restricted: bool) -> Self {
        Self { is_restricted, ..Self::default() }
    }

    pub(super) fn urls(&self) -> impl Iterator<Item = &String> {
        let documents = self.documents.iter().map(|draft| &draft.url);
        documents.chain(self.files.iter().map(|file| &file.url)).chain(self.left_out.iter().map(|(url, _)| url))
    }

    /// With `stale_because`, the content comes from the last good answers, and so must its files.
    pub(super) async fn keep<C: Collection>(
        mut self,
        collection: &Configured<C>,
        visit: &mut Visitor,
        stale_because: Option<&Arc<FetchError>>,
    ) {
        for (url, reply, mut metadata) in std::mem::take(&mut self.archives) {
            let path = metadata.remove("path").unwrap_or_default();
            for member in visit.members(&url, &reply).await {
                let metadata = with(&metadata, [("path", &format!("{path}{}", unescape(&member.url[url.len()..])))]);
                self.documents.push(Draft::served(member.url, member.body, member.content_type, metadata));
            }
        }
        for (url, rule) in self.left_out {
            visit.exclude_file(&url, rule);
        }
        for (url, reason) in self.flawed {
            visit.step.shortfalls.push(Failure::of(&url, &FetchError::new(FailureKind::Unreadable, reason), false));
        }
        for Draft { url, body, derived, content_type, mut metadata, is_restricted } in self.documents {
            let is_restricted = is_restricted || self.is_restricted;
            if is_restricted && collection.restricted_labels().is_none() {
                visit.exclude_file(&url, Exclusion::Restricted);
            } else if url == visit.source.profile.address || visit.admits_file(&url) {
                let labels = collection.restricted_labels().filter(|_| is_restricted).cloned().unwrap_or_default();
                metadata.extend(is_restricted.then(|| (Document::RESTRICTED.to_owned(), "true".to_owned())));
                visit.step.documents.push(Document {
                    metadata,
                    labels,
                    ..Document::new(url, body, content_type, C::SOURCE)
                });
                visit.step.derived.extend(derived);
            }
        }
        for file in self.files {
            if let Err(skip) = check_name(&file.name, file.bytes.unwrap_or(1)) {
                visit.exclude_file(&file.url, Exclusion::File(skip));
            } else if visit.admits_file(&file.url) {
                let work = Work::File { file: Box::new(file), is_restricted: self.is_restricted };
                Task::<C>::new(work, stale_because).queue(visit);
            }
        }
    }
}

/// Those of the fields that have a value.
pub(crate) fn metadata<const N: usize>(fields: [(&str, &str); N]) -> Metadata {
    with(&Metadata::new(), fields)
}

/// `base` with those of the fields that have a value.
pub(crate) fn with<const N: usize>(base: &Metadata, fields: [(&str, &str); N]) -> Metadata {
    let filled =
        fields.into_iter().map(|(key, value)| (key.to_owned(), one_line(value))).filter(|(_, value)| !value.is_empty());
    base.clone().into_iter().chain(filled).collect()
}

pub(crate) fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}
