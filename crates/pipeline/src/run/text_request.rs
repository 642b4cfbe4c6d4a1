//! What a command says about text and chunks. What it leaves unsaid stays as the corpus has it.

use std::sync::Arc;

use pgtrawl_export::{Chunking, ExportError, Format};
use pgtrawl_finalizer::load_chunking;
use pgtrawl_model::{PackedBody, TextSettings};
use pgtrawl_store::{Run, Store};

use crate::error::PipelineError;

/// How chunks are cut.
#[derive(Clone, Debug, Default)]
pub struct ChunkRequest {
    pub tokens: Option<u32>,
    /// `Some(None)` goes back to estimating.
    pub tokenizer: Option<Option<Arc<PackedBody>>>,
}

#[derive(Clone, Debug, Default)]
pub struct TextRequest {
    pub text: Option<bool>,
    pub chunks: Option<bool>,
    pub search: Option<bool>,
    pub cut: ChunkRequest,
}

impl TextRequest {
    /// With what `format` needs, unless that was refused.
    pub fn implied_by(self, format: Format) -> Self {
        let text = self.text.or(format.needs_text().then_some(true));
        Self { text, chunks: self.chunks.or((format == Format::Chunks).then_some(true)), ..self }
    }

    /// Makes it hold for the corpus's unfinished run and all later ones. False if it held already.
    pub async fn apply(&self, store: &Store, corpus: &str) -> Result<bool, PipelineError> {
        let before = store.text_settings(corpus).await?;
        let may_have_chunks = self.text != Some(false) && self.chunks != Some(false);
        let search = may_have_chunks && self.search.unwrap_or(before.search);
        let chunks = may_have_chunks && (search || self.chunks.unwrap_or(before.chunks));
        let text = chunks || self.text.unwrap_or(before.text);
        let settings = TextSettings { text, chunks, search, ..self.cut.over(store, before).await? };
        if settings != before {
            store.set_text_settings(corpus, &settings).await?;
        }
        Ok(settings != before)
    }
}

impl ChunkRequest {
    /// For a caller that has no database. This also shows whether the tokenizer can be read.
    pub fn chunking(&self) -> Result<Chunking, ExportError> {
        let tokenizer = self.tokenizer.iter().flatten().next().map(|file| file.unpack()).transpose()?;
        Ok(Chunking::new(self.tokens.unwrap_or(TextSettings::default().chunk_tokens), tokenizer.as_deref())?)
    }

    /// For an export of `run`. Unless it asks for others, those are the chunks that the feed has.
    pub(crate) async fn chunking_of(&self, store: &Store, run: &Run) -> Result<Chunking, PipelineError> {
        let (kept, recipe) = match store.run_chunking(run.no).await? {
            Some((settings, recipe)) => (settings, Some(recipe)),
            None => (store.text_settings(&run.corpus).await?, None),
        };
        let wanted = self.over(store, kept).await?;
        let mut chunking = load_chunking(store, &wanted).await?;
        chunking.recipe = recipe.filter(|_| wanted == kept).unwrap_or(chunking.recipe);
        Ok(chunking)
    }

    async fn over(&self, store: &Store, mut settings: TextSettings) -> Result<TextSettings, PipelineError> {
        settings.chunk_tokens = self.tokens.unwrap_or(settings.chunk_tokens);
        if let Some(tokenizer) = &self.tokenizer {
            settings.tokenizer = tokenizer.as_ref().map(|file| file.id);
        }
        if let Some(Some(file)) = &self.tokenizer {
            store.keep_tokenizer(file).await?;
        }
        Ok(settings)
    }
}
