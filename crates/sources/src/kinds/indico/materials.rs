//! The files that are attached to an event or a talk.

use pgtrawl_model::{FetchKind, Media, SourceKind, WebUrl, names_an_asset};

use super::export::{Attachment, Item};
use super::text::{self, Metadata};
use crate::engine::visit::Visitor;
use crate::http::follow::{Route, follow};

/// Of the same slides in several formats, the first of these is kept.
const SLIDE_FORMATS: [&str; 4] = ["pdf", "pptx", "ppt", "odp"];

pub(super) struct Material {
    modified: Option<String>,
    is_html: bool,
    metadata: Metadata,
}

/// The item's files that may be documents, each at the server that the line names.
pub(super) fn of(root: &WebUrl, item: &Item, base: &Metadata) -> Vec<(WebUrl, Material)> {
    let files: Vec<&Attachment> = item.folders.iter().flat_map(|folder| &folder.attachments).collect();
    let is_wanted = |file: &Attachment| {
        let is_outdone = |(stem, rank)| {
            files.iter().filter_map(|other| as_slides(other)).any(|other| other.0 == stem && other.1 < rank)
        };
        let (name, media) = (&file.filename.0, Media::of(&file.content_type.0));
        let may_be_document = media.is_document() || pgtrawl_model::names_a_convertible(name) || name.ends_with(".md");
        !name.is_empty() && may_be_document && !names_an_asset(name) && !as_slides(file).is_some_and(is_outdone)
    };
    let material = |file: &Attachment| {
        let url = root.join(&file.download_url.0[file.download_url.0.find("/event/")? + 1..]).ok()?;
        let metadata = text::with(
            base,
            [
                ("resource_type", "material"),
                ("title", &item.title.0),
                ("material_id", &file.id.map(|id| id.0.to_string()).unwrap_or_default()),
                ("material_title", &file.title.0),
                ("original_filename", &file.filename.0),
            ],
        );
        let is_html = Media::of(&file.content_type.0) == Media::Html;
        Some((url, Material { modified: file.modified_dt.clone(), is_html, metadata }))
    };
    files.iter().filter(|file| is_wanted(file)).filter_map(|file| material(file)).collect()
}

fn as_slides(file: &Attachment) -> Option<(&str, usize)> {
    let (stem, suffix) = file.filename.0.rsplit_once('.')?;
    Some((stem, SLIDE_FORMATS.iter().position(|format| format.eq_ignore_ascii_case(suffix))?))
}

/// The document has the download URL, even where that redirects to a signed and short-lived one.
pub(super) async fn keep(visit: &mut Visitor, url: &WebUrl, material: &Material) {
    let route = Route { lastmod: material.modified.as_deref(), ..Route::open(FetchKind::Anonymous) };
    let Ok(mut landing) = follow(visit, url, route).await else { return };
    if !material.is_html && Media::of(&landing.reply.content_type) == Media::Html {
        let fallback_reason = Some("a web page came in the file's place; check that the token may read it");
        let Ok(earlier) = follow(visit, url, Route { fallback_reason, ..route }).await else { return };
        landing = earlier;
    }
    if visit.keep(url, &landing.reply, SourceKind::Indico).is_ok()
        && let Some(document) = visit.step.documents.last_mut()
    {
        document.metadata.clone_from(&material.metadata);
    }
}
