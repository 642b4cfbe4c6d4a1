//! What a visit of the trend crawl is for, and the document that it ends in.

use pgtrawl_model::{Document, PackedBody, SourceKind, WebUrl};
use serde::Serialize;

use super::bucket::Bucket;
use crate::engine::visit::Visitor;

pub(super) enum Part {
    Search(Bucket),
    Readme,
}

pub(super) fn derive(visit: &mut Visitor, url: &WebUrl, finding: &impl Serialize) {
    let body = PackedBody::new(&serde_json::to_vec(finding).expect("findings have only string keys"));
    visit.step.documents.push(Document {
        url: url.to_string(),
        body: body.id,
        content_type: "application/json".to_owned(),
        source: SourceKind::Github,
        metadata: Default::default(),
        aliases: Vec::new(),
        labels: Default::default(),
        seed: 0,
    });
    visit.step.derived.push(body);
}
