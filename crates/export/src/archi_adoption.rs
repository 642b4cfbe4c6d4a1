//! Which of the files that archi's own scraper wrote still say what their documents say.
//!
//! Its Markdown is never ours, since it converts the whole page. So pages are compared by their words.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use pgtrawl_convert::to_utf8;
use pgtrawl_model::{Digest, Document, DocumentText, Media};

use crate::batches::for_each_batch;
use crate::corpus::{all_documents, bodies_of};
use crate::layout::archi::{Registry, is_inside, local_id};
use crate::text::{text_file, texts_of};
use crate::{Corpus, ExportError};

/// Takes the paths of archi's files by id, before an export replaces them. Returns the ids of those that are up to date,
/// each with the hash of its document's served bytes.
pub fn current_archi_files(
    corpus: &dyn Corpus,
    out: &Path,
    paths: &HashMap<String, String>,
) -> Result<Vec<(String, Digest)>, ExportError> {
    let mut registry = Registry::default();
    let mut current = Vec::new();
    let mut identify = |document: Document| {
        let (own_id, _) = registry.assign(&document);
        (local_id(&document).filter(|id| paths.contains_key(id)).unwrap_or(own_id), document)
    };
    let identified = all_documents(corpus).map(|document| document.map(&mut identify));
    let filed = identified
        .filter(|filed| filed.as_ref().map_or(true, |(id, _)| paths.get(id).is_some_and(|path| is_inside(path))));
    let compare = |batch: Vec<(String, Document)>| {
        let mut current = Vec::new();
        let bodies = bodies_of(corpus, batch.iter().map(|(_, document)| document.body).collect())?;
        for ((id, document), body) in batch.into_iter().zip(bodies) {
            // Without the file nothing shows that the chunks are good, and embedding again costs only time.
            let Ok(file) = fs::read(out.join(&paths[&id])) else { continue };
            if is_current(corpus, &document, &body?, &file)? {
                current.push((id, document.body.sha256));
            }
        }
        Ok(current)
    };
    for_each_batch(
        filed,
        |(_, document)| document.body.bytes,
        compare,
        |batch| {
            current.extend(batch);
            Ok(())
        },
    )?;
    Ok(current)
}

fn is_current(corpus: &dyn Corpus, document: &Document, body: &[u8], file: &[u8]) -> Result<bool, ExportError> {
    let served = to_utf8(body, &document.content_type);
    if (file == body || file == served.as_bytes()) && text_file(document, body) == served {
        return Ok(true);
    }
    let is_page = Media::of(&document.content_type) == Media::Html;
    Ok(is_page && says_the_same(&served, &texts_of(corpus, &[document])?[0].text, &String::from_utf8_lossy(file)))
}

/// The file has every word of the page's content, and no word that the page has lost.
fn says_the_same(html: &str, text: &DocumentText, file: &str) -> bool {
    let file = prose(file);
    let decoded = htmlize::unescape(html);
    // Our text may have the title as a heading.
    covers(&format!("{file} {}", text.title), &prose(&text.markdown)) && covers(&decoded, &file)
}

/// Without what converters write each in its own way: the targets of links, fences, and the numbers of lists.
fn prose(markdown: &str) -> String {
    let lines = markdown.lines().map(str::trim_start).filter(|line| !line.starts_with("```"));
    let unnumbered = |line| match str::split_once(line, ". ") {
        Some((number, rest)) if number.parse::<u32>().is_ok() => rest,
        _ => line,
    };
    let text = lines.map(unnumbered).collect::<Vec<_>>().join("\n");
    let mut parts = text.split("](");
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.split_once(')').map_or(part, |(_, rest)| rest))).collect::<Vec<_>>().join(" ")
}

/// Whether `whole` has each word at least as often as `part` has.
fn covers(whole: &str, part: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
    }
    let mut spare = HashMap::<&str, i64>::new();
    words(whole).for_each(|word| *spare.entry(word).or_default() += 1);
    words(part).for_each(|word| *spare.entry(word).or_default() -= 1);
    spare.values().all(|count| *count >= 0)
}
