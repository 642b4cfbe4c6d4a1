//! The report on a corpus's sources as text.

use pgtrawl_model::printable;
use pgtrawl_pipeline::report::{Report, Sample, SourceReport};

pub(crate) fn lines(report: &Report) -> Vec<String> {
    let mut lines: Vec<String> = report.sources.iter().flat_map(source).collect();
    let has_text = report.sources.iter().any(|source| source.text_bytes.is_some());
    lines.push(if has_text {
        "`pgtrawl ls` lists every document, and `pgtrawl why URL` tells why one is in or out.".to_owned()
    } else {
        "The corpus keeps no text. Ingest with --chunks to see chunks, languages and documents without text.".to_owned()
    });
    lines.iter().map(|line| printable(line)).collect()
}

fn source(source: &SourceReport) -> Vec<String> {
    let mut lines = vec![source.seed.clone(), format!("  {}", source.totals())];
    if !source.languages.is_empty() {
        lines.push(format!("  Languages: {}", source.language_counts()));
    }
    if source.largest.iter().any(|document| document.url != source.seed) {
        lines.push("  Largest:".to_owned());
        lines.extend(
            source.largest.iter().map(|document| format!("    {}  {}", document.url, source.share_of(document))),
        );
    }
    lines.extend(sample("Without text", &source.without_text));
    lines.extend(source.left_out.iter().flat_map(|(cause, urls)| sample(&format!("Left out as {cause}"), urls)));
    lines.extend(source.near_copies.iter().map(|group| format!("  {}", group.describe())));
    if !source.exclude.is_empty() {
        lines.push("  To leave out the copies and any outsized documents, put this in pgtrawl.toml:".to_owned());
        lines.extend(source.settings().iter().map(|line| format!("    {line}")));
    }
    lines.push(String::new());
    lines
}

fn sample(heading: &str, Sample { count, examples }: &Sample) -> Vec<String> {
    let such_as = if *count > examples.len() as u64 { ", such as" } else { "" };
    let heading = (*count > 0).then(|| format!("  {heading}: {count}{such_as}"));
    heading.into_iter().chain(examples.iter().map(|url| format!("    {url}"))).collect()
}
