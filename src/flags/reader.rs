//! Which documents a reading command sees.

use pgtrawl_pipeline::reader::{self, Reader};
use pgtrawl_store::Store;

use super::CorpusFlag;

#[derive(Debug, clap::Args)]
pub(crate) struct ReaderFlags {
    /// Only the documents that have this label; repeat it to require several
    #[arg(long, value_name = "NAME=VALUE", value_parser = reader::label, help_heading = "Corpus")]
    label: Vec<(String, String)>,
    #[command(flatten)]
    corpus: CorpusFlag,
}

impl ReaderFlags {
    pub(crate) fn reader(self, store: &Store) -> Reader {
        Reader::new(store, &self.corpus.name).with_labels(self.label)
    }
}
