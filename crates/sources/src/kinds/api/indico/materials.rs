//! The files that are attached to an event, a block of its timetable or a talk.

use pgtrawl_model::{Media, WebUrl, names_an_asset};

use super::export::{Attachment, Folder};
use crate::collection::{File, Metadata, with};

/// Of the same slides in several formats, the first of these is kept.
const SLIDE_FORMATS: [&str; 4] = ["pdf", "pptx", "ppt", "odp"];

/// The files that may be documents, each at the server that the line names. `title` is that of what they belong to.
pub(super) fn of(root: &WebUrl, title: &str, folders: &[Folder], base: &Metadata) -> Vec<File> {
    let files: Vec<&Attachment> = folders.iter().flat_map(|folder| &folder.attachments).collect();
    let is_wanted = |file: &Attachment| {
        let is_outdone = |(stem, rank)| {
            files.iter().filter_map(|other| as_slides(other)).any(|other| other.0 == stem && other.1 < rank)
        };
        let name = &file.filename;
        let media = Media::of(&file.content_type);
        let may_be_document = media.is_document() || pgtrawl_model::names_a_convertible(name) || name.ends_with(".md");
        !name.is_empty() && may_be_document && !names_an_asset(name) && !as_slides(file).is_some_and(is_outdone)
    };
    let material = |file: &Attachment| {
        let url = root.join(&file.download_url[file.download_url.find("/event/")? + 1..]).ok()?;
        let metadata = with(
            base,
            [
                ("resource_type", "material"),
                ("title", title),
                ("material_id", &file.id.map(|id| id.0.to_string()).unwrap_or_default()),
                ("material_title", &file.title),
                ("original_filename", &file.filename),
            ],
        );
        let name = file.filename.clone();
        Some(File {
            url: url.to_string(),
            download: url,
            name,
            bytes: None,
            version: file.modified_dt.clone(),
            metadata,
        })
    };
    files.iter().filter(|file| is_wanted(file)).filter_map(|file| material(file)).collect()
}

fn as_slides(file: &Attachment) -> Option<(&str, usize)> {
    let (stem, suffix) = file.filename.rsplit_once('.')?;
    Some((stem, SLIDE_FORMATS.iter().position(|format| format.eq_ignore_ascii_case(suffix))?))
}
