//! The hits of a search as text.

use pgtrawl_model::printable;
use pgtrawl_pipeline::reader::{Span, passage, place};
use pgtrawl_store::Hit;

const BOLD: &str = "\x1b[1m";
const FAINT: &str = "\x1b[2m";
const MARKED: &str = "\x1b[1;33m";
const RESET: &str = "\x1b[0m";

/// Three lines for each: where it stands, its link, and a passage.
pub(crate) fn text(hits: &[Hit], is_styled: bool) -> String {
    let styled = |style: &str, text: String| if is_styled { format!("{style}{text}{RESET}") } else { text };
    let span = |Span { text, is_marked }| if is_marked { styled(MARKED, text) } else { text };
    let entry = |hit: &Hit| {
        let passage: String = passage(&hit.chunk.text, &hit.words).into_iter().map(span).collect();
        format!("{}\n{}\n{passage}", styled(BOLD, place(hit)), styled(FAINT, printable(&hit.chunk.link)))
    };
    hits.iter().map(entry).collect::<Vec<_>>().join("\n\n")
}
