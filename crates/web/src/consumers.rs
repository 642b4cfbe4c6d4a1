//! Who reads a corpus's feed, and how far behind each is.

use maud::{Markup, html};
use pgtrawl_model::printable;
use pgtrawl_pipeline::humanize;
use pgtrawl_pipeline::status::Overview;

pub(crate) fn section(overview: &Overview, corpus: &str) -> Markup {
    let consumers: Vec<_> = overview.consumers.iter().filter(|consumer| consumer.corpus == corpus).collect();
    html! {
        @if !consumers.is_empty() {
            section {
                h3 { "Consumers of the feed" }
                table {
                    tr { th { "Consumer" } th.number { "Pending documents" } th.number { "Pending chunks" } th.number { "Lag" } }
                    @for consumer in consumers {
                        tr {
                            td.name { (printable(&consumer.consumer)) }
                            td.number { (consumer.pending_documents) }
                            td.number { (consumer.pending_chunks) }
                            td.number { @if consumer.lag_s > 0.0 { (humanize::span(consumer.lag_s)) } @else { "none" } }
                        }
                    }
                }
            }
        }
    }
}
