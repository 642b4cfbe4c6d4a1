//! The formats with a file for each document: `raw`, `markdown` and `archi`.

use pgtrawl_convert::Text;
use pgtrawl_model::{BodyRef, Digest, Document, ManifestRow, Media, extension_of};

use crate::batches::for_each_batch;
use crate::corpus::{all_documents, bodies_of};
use crate::folder::{Folder, Origin, Tree};
use crate::layout::{Place, archi, readable};
use crate::manifest::{Entry, is_lasting, recipe};
use crate::text::{KeyedText, OCR_PAGES, text_file, texts_of};
use crate::{Corpus, ExportError, Format};

/// What a file holds.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Served,
    Utf8,
    Markdown,
}

/// A document on its way to a file.
struct Job {
    document: Document,
    place: Place,
    form: Form,
    /// Whether the reader has a loader for the served bytes, which it gets unless their text is redacted or read by OCR.
    has_loader: bool,
    recipe: Option<String>,
    /// Why `form` fell back to the served bytes.
    unconverted: Option<String>,
    /// Known once the file is kept or written.
    content: Option<BodyRef>,
}

/// Writes the files that are not up to date, and lists them all by URL.
pub(crate) fn write_files(
    corpus: &dyn Corpus,
    format: Format,
    folder: &Folder,
    mut list: impl FnMut(Entry) -> Result<(), ExportError>,
) -> Result<(), ExportError> {
    let mut registry = archi::Registry::default();
    let placed = all_documents(corpus).map(|document| {
        document.map(|document| ((format == Format::Archi).then(|| registry.assign(&document).1), document))
    });
    for_each_batch(
        placed,
        |(_, document)| document.body.bytes,
        |batch| {
            let jobs = batch.into_iter().map(|(place, document)| Job::new(corpus, format, document, place));
            write_batch(corpus, folder, jobs.collect())
        },
        |entries| entries.into_iter().try_for_each(&mut list),
    )
}

fn write_batch(corpus: &dyn Corpus, folder: &Folder, mut jobs: Vec<Job>) -> Result<Vec<Entry>, ExportError> {
    let mut tree = folder.tree();
    jobs.iter_mut().for_each(|job| job.keep_if_current(folder, &mut tree));
    write_markdown(corpus, folder, &mut tree, &mut jobs)?;
    write_bodies(corpus, folder, &mut tree, &mut jobs)?;
    Ok(jobs.into_iter().map(|job| job.into_entry()).collect())
}

/// Leaves the documents that do not convert to [`write_bodies`].
fn write_markdown(corpus: &dyn Corpus, folder: &Folder, tree: &mut Tree, jobs: &mut [Job]) -> Result<(), ExportError> {
    let due: Vec<&mut Job> = jobs.iter_mut().filter(|job| job.is_due() && job.form == Form::Markdown).collect();
    let texts = texts_of(corpus, &due.iter().map(|job| &job.document).collect::<Vec<_>>())?;
    let mut converted = Vec::new();
    for (job, KeyedText { text, .. }) in due.into_iter().zip(texts) {
        job.recipe = job.recipe.take().filter(|_| is_lasting(&text));
        let is_revised = [Text::REDACTIONS, OCR_PAGES].iter().any(|key| text.metadata.contains_key(*key));
        match text.reason {
            _ if job.has_loader && !is_revised => job.form = Form::Served,
            None => converted.push((job.path(), job, text.markdown)),
            Some(reason) => job.fall_back(reason),
        }
    }
    folder.announce(converted.iter().map(|(path, ..)| path.as_str()))?;
    for (path, job, markdown) in converted {
        folder.write(tree, &path, markdown.as_bytes())?;
        job.content = Some(describe(markdown.as_bytes()));
    }
    Ok(())
}

fn write_bodies(corpus: &dyn Corpus, folder: &Folder, tree: &mut Tree, jobs: &mut [Job]) -> Result<(), ExportError> {
    let due: Vec<(String, &mut Job)> =
        jobs.iter_mut().filter(|job| job.is_due()).map(|job| (job.path(), job)).collect();
    folder.announce(due.iter().map(|(path, _)| path.as_str()))?;
    let bodies = bodies_of(corpus, due.iter().map(|(_, job)| job.document.body).collect())?;
    for ((path, job), body) in due.into_iter().zip(bodies) {
        let body = body?;
        job.content = Some(if job.form == Form::Utf8 {
            let text = text_file(&job.document, &body);
            folder.write(tree, &path, text.as_bytes())?;
            describe(text.as_bytes())
        } else {
            folder.write(tree, &path, &body)?;
            job.document.body
        });
    }
    Ok(())
}

fn describe(bytes: &[u8]) -> BodyRef {
    BodyRef { sha256: Digest::of(bytes), bytes: bytes.len() as u64 }
}

impl Job {
    fn new(corpus: &dyn Corpus, format: Format, document: Document, place: Option<Place>) -> Self {
        let place = place.unwrap_or_else(|| Place::Stem(readable::stem(&document.url)));
        let form = match (format, Media::of(&document.content_type), &place) {
            (Format::Raw, ..) => Form::Served,
            (Format::Archi, ..)
                if !archi::has_loader(&place.path(extension_of(&document.content_type, &document.url))) =>
            {
                Form::Markdown
            }
            // A file with a fixed name keeps the type that its name promises.
            (_, Media::Text | Media::Json | Media::Xml, _) | (_, Media::Html, Place::Exact(_)) => Form::Utf8,
            (.., Place::Exact(_)) => Form::Served,
            _ => Form::Markdown,
        };
        let is_pdf = Media::of(&document.content_type) == Media::Pdf;
        let has_loader = format == Format::Archi && is_pdf && archi::has_loader(&place.path("pdf"));
        let recipe = recipe(corpus, format, &document);
        Self { recipe, document, place, form, has_loader, unconverted: None, content: None }
    }

    fn is_due(&self) -> bool {
        self.content.is_none()
    }

    fn path(&self) -> String {
        self.path_as(self.form)
    }

    fn path_as(&self, form: Form) -> String {
        self.place.path(match form {
            Form::Markdown => "md",
            Form::Served | Form::Utf8 => extension_of(&self.document.content_type, &self.document.url),
        })
    }

    fn fall_back(&mut self, reason: String) {
        self.form = Form::Served;
        self.unconverted = Some(reason);
    }

    fn keep_if_current(&mut self, folder: &Folder, tree: &mut Tree) {
        let Document { url, body, .. } = &self.document;
        let failure = folder.unconverted(url);
        let path = self.path_as(if failure.is_some() { Form::Served } else { self.form });
        let origin = || Origin::default().and(url, body.sha256, self.recipe.as_deref());
        self.content = folder.keep(tree, &path, origin);
        if self.has_loader && self.content.is_none() {
            self.content = folder.keep(tree, &self.path_as(Form::Served), origin);
            self.form = if self.content.is_some() { Form::Served } else { self.form };
        }
        if let (Some(_), Some(reason)) = (self.content, failure) {
            self.fall_back(reason.to_owned());
        }
    }

    fn into_entry(self) -> Entry {
        let path = self.path();
        let labels = self.document.labels.clone();
        let BodyRef { sha256, bytes } = self.content.expect("every file was kept or written");
        let Document { url, body, content_type, aliases, .. } = self.document;
        let content_type = match self.form {
            Form::Served => content_type,
            Form::Utf8 => format!("{}; charset=utf-8", content_type.split(';').next().unwrap_or_default().trim()),
            Form::Markdown => "text/markdown; charset=utf-8".to_owned(),
        };
        let source_sha256 = (sha256 != body.sha256).then_some(body.sha256);
        let row = ManifestRow { url, sha256, bytes, content_type, path, source_sha256, aliases };
        Entry { row, recipe: self.recipe, unconverted: self.unconverted, text_digest: None, labels }
    }
}
