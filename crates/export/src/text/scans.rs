//! A conversion with the words of its scans, which OCR reads here unless they are kept or the workers take them.

use std::collections::BTreeMap;

use pgtrawl_convert::{
    Conversion, Input, Recognition, Recognitions, Scan, Unconvertible, check_tesseract, extract_text,
    extract_text_with, recognize,
};
use pgtrawl_model::{Document, OcrRules};

use crate::corpus::Corpus;
use crate::error::ExportError;

// The keys of the metadata. All but the last list the numbers of pages.
const SCANNED_PAGES: &str = "scanned_pages";
pub(crate) const OCR_PAGES: &str = "ocr_pages";
pub(crate) const UNREAD_PAGES: &str = "unread_pages";
const UNREAD_REASON: &str = "unread_reason";

pub(super) struct Converted {
    pub conversion: Conversion,
    /// Metadata that says which pages are scans, and what became of them.
    pub pages: BTreeMap<String, String>,
    /// Whether a later night may read more of them.
    pub is_provisional: bool,
}

/// What is read of a document's scans.
#[derive(Default)]
struct Reading {
    recognitions: Recognitions,
    /// Why the others are not.
    hindrance: Option<String>,
}

pub(super) fn convert(
    corpus: &dyn Corpus,
    document: &Document,
    input: Input,
    rules: &OcrRules,
) -> Result<Converted, ExportError> {
    let mut conversion = extract_text(input)?;
    let scans = conversion.as_ref().map_or(Vec::new(), |text| text.scans.clone());
    if scans.is_empty() {
        return Ok(Converted { conversion, pages: BTreeMap::new(), is_provisional: false });
    }
    let Reading { recognitions, hindrance } =
        if rules.is_off { Reading::default() } else { read(corpus, document, input, &scans, rules.language())? };

    let is_read = |scan: &&Scan| matches!(recognitions.get(&scan.picture), Some(Recognition::Words(_)));
    let refusal = recognitions.values().find_map(|recognition| match recognition {
        Recognition::Refused(reason) => Some(reason.clone()),
        Recognition::Words(_) => None,
    });
    let is_provisional = hindrance.is_some();
    let reason = hindrance.or(refusal);
    let pages = [
        (SCANNED_PAGES, numbers(scans.iter())),
        (OCR_PAGES, numbers(scans.iter().filter(is_read))),
        (UNREAD_PAGES, numbers(scans.iter().filter(|scan| reason.is_some() && !is_read(scan)))),
        (UNREAD_REASON, reason.clone().unwrap_or_default()),
    ];
    let pages = pages.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.to_owned(), value));

    if !recognitions.is_empty() {
        conversion = extract_text_with(input, recognitions)?;
    }
    if conversion.as_ref().is_ok_and(|text| text.markdown.trim().is_empty()) {
        let reason = reason.or_else(|| rules.is_off.then(|| "--no-ocr is set".to_owned()));
        conversion = Err(reason.map_or(Unconvertible::Blank, Unconvertible::Scanned));
    } else if let Some(reason) = reason.filter(|_| corpus.cache().is_none()) {
        // With a database, the run's summary says it.
        tracing::warn!("{} lacks the text of some scanned pages: {reason}", document.url);
    }
    Ok(Converted { conversion, pages: pages.collect(), is_provisional })
}

fn read(
    corpus: &dyn Corpus,
    document: &Document,
    input: Input,
    scans: &[Scan],
    language: &str,
) -> Result<Reading, ExportError> {
    let cache = corpus.cache().and_then(|cache| cache.scans());
    let keep = |read: &Recognitions| {
        cache.map_or(Ok(()), |cache| cache.keep_recognitions(document.body.sha256, language, read))
    };
    let pictures = Vec::from_iter(scans.iter().map(|scan| scan.picture));
    let mut recognitions = cache.map_or(Ok(Recognitions::new()), |cache| cache.recognitions(&pictures, language))?;
    // They may come from an earlier edition of the file, which will be pruned.
    keep(&recognitions)?;

    let unread = scans.iter().filter(|scan| !recognitions.contains_key(&scan.picture));
    let distinct: BTreeMap<_, _> = unread.map(|scan| (scan.picture, scan)).collect();
    let unread = Vec::from_iter(distinct.into_values());
    let mut hindrance = None;
    if unread.is_empty() {
        return Ok(Reading { recognitions, hindrance });
    } else if cache.map_or(Ok(false), |cache| cache.delegate(document, language, &unread))? {
        return Ok(Reading { recognitions, hindrance: Some("the workers are still reading it".to_owned()) });
    } else if let Err(error) = check_tesseract(language) {
        return Ok(Reading { recognitions, hindrance: Some(error.to_string()) });
    }
    for scan in unread {
        match recognize(input, scan, language)? {
            Ok(recognition) => {
                let mut read = Recognitions::from([(scan.picture, recognition)]);
                keep(&read)?;
                recognitions.append(&mut read);
            }
            Err(failure) => hindrance = Some(format!("{failure}; the next run tries again")),
        }
    }
    Ok(Reading { recognitions, hindrance })
}

fn numbers<'a>(scans: impl Iterator<Item = &'a Scan>) -> String {
    scans.map(|scan| scan.page.to_string()).collect::<Vec<_>>().join(", ")
}
