//! What a corpus derives from its documents.

use std::path::PathBuf;
use std::sync::Arc;

use pgtrawl_convert::Chunker;
use pgtrawl_model::PackedBody;
use pgtrawl_pipeline::{ChunkRequest, TextRequest};

use crate::exit::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Text")]
pub(crate) struct TextFlags {
    /// Store each document's Markdown, for the feed and the view document_texts; the corpus remembers it
    #[arg(long)]
    text: bool,
    /// Store its chunks too
    #[arg(long)]
    chunks: bool,
    /// Keep a keyword index of the chunks too, for `search`
    #[arg(long)]
    search: bool,
    /// Store none of these any more
    #[arg(long)]
    no_text: bool,
    /// Store no chunks any more
    #[arg(long)]
    no_chunks: bool,
    /// Drop the keyword index
    #[arg(long)]
    no_search: bool,
    #[command(flatten)]
    cut: ChunkFlags,
}

impl TextFlags {
    /// A `--no-` flag wins, since the other may come from the settings file.
    pub(crate) fn request(&self) -> Result<TextRequest, Error> {
        let choice = |on: bool, off: bool| (on || off).then_some(!off);
        Ok(TextRequest {
            text: choice(self.text, self.no_text),
            chunks: choice(self.chunks, self.no_chunks),
            search: choice(self.search, self.no_search),
            cut: self.cut.request()?,
        })
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Text")]
pub(crate) struct ChunkFlags {
    /// The most tokens in a chunk [default: what the corpus has, at first 512]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(i64::from(Chunker::MIN_TOKENS)..=1_000_000))]
    chunk_tokens: Option<u32>,
    /// Count tokens with this model's tokenizer.json
    #[arg(long, value_name = "FILE")]
    tokenizer: Option<PathBuf>,
    /// Go back to estimating them
    #[arg(long)]
    no_tokenizer: bool,
}

impl ChunkFlags {
    /// Fails now rather than after the crawl.
    pub(crate) fn request(&self) -> Result<ChunkRequest, Error> {
        let mut request = ChunkRequest { tokens: self.chunk_tokens, tokenizer: self.no_tokenizer.then_some(None) };
        if let Some(path) = self.tokenizer.as_ref().filter(|_| !self.no_tokenizer) {
            let unusable = |cause: String| Error::Usage(format!("--tokenizer {}: {cause}", path.display()));
            let file =
                std::fs::read(path).map_err(|error| unusable(format!("{error}; give a model's tokenizer.json")))?;
            request.tokenizer = Some(Some(Arc::new(PackedBody::new(&file))));
            request.chunking().map_err(|error| unusable(error.to_string()))?;
        }
        Ok(request)
    }
}
