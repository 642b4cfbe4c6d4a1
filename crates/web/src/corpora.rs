//! When each corpus was last published, and when it runs next.

use maud::{Markup, html};
use pgtrawl_model::printable;
use pgtrawl_pipeline::status::freshness;
use pgtrawl_store::CorpusActivity;

pub(crate) fn section(corpora: &[CorpusActivity]) -> Markup {
    html! {
        @if !corpora.is_empty() {
            section {
                h3 { "Corpora" }
                table {
                    tr { th { "Corpus" } th { "Last published" } th { "Schedule" } th { "Next run" } }
                    @for corpus in corpora {
                        tr {
                            td.name { a href=(crate::corpus::address(&corpus.corpus)) { (corpus.corpus) } }
                            td { (freshness::last_published(corpus)) }
                            @match &corpus.schedule {
                                Some(schedule) => { td { (schedule.description) } td { (freshness::next_run(schedule)) } },
                                None => { td { "none" } td {} },
                            }
                        }
                        @for problem in freshness::problems(corpus) { tr { td.bad colspan="4" { (printable(&problem)) } } }
                    }
                }
            }
        }
    }
}
