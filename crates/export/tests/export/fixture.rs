//! A corpus in memory, and a folder to look into.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use pgtrawl_export::{Chunk, Chunking, Corpus, CorpusError, Exported, Format, TextCache, export, read_manifest};
use pgtrawl_model::{
    BodyRef, Cause, Change, Digest, Document, DocumentText, Key, ManifestRow, PackedBody, Seed, SourceKind,
};
use tempfile::TempDir;

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) documents: BTreeMap<String, Document>,
    pub(crate) bodies: HashMap<BodyRef, PackedBody>,
    pub(crate) texts: Mutex<HashMap<Key, DocumentText>>,
    chunking: Chunking,
    loaded: AtomicUsize,
}

impl Memory {
    /// Pages of HTML, by their path at `https://a.org`.
    pub(crate) fn of(pages: &[(&str, &str)]) -> Self {
        let mut corpus = Self::default();
        for (path, html) in pages {
            corpus.add(&format!("https://a.org{path}"), "text/html", html.as_bytes());
        }
        corpus
    }

    pub(crate) fn add(&mut self, url: &str, content_type: &str, body: &[u8]) -> &mut Document {
        let packed = PackedBody::new(body);
        let url = url.to_owned();
        let content_type = content_type.to_owned();
        let document = Document {
            url,
            body: packed.id,
            content_type,
            source: SourceKind::Web,
            metadata: [].into(),
            aliases: Vec::new(),
            labels: Default::default(),
            seed: 0,
        };
        self.bodies.insert(packed.id, packed);
        self.documents.entry(document.url.clone()).or_insert(document)
    }

    /// Bodies that were asked for since the last call.
    pub(crate) fn take_loaded(&self) -> usize {
        self.loaded.swap(0, Ordering::Relaxed)
    }
}

impl Corpus for Memory {
    fn documents(&self, after: &str, limit: usize) -> Result<Vec<Document>, CorpusError> {
        Ok(self.documents.values().filter(|document| *document.url > *after).take(limit).cloned().collect())
    }

    fn bodies(&self, ids: &[BodyRef]) -> Result<Vec<PackedBody>, CorpusError> {
        self.loaded.fetch_add(ids.len(), Ordering::Relaxed);
        Ok(ids.iter().map_while(|id| self.bodies.get(id).cloned()).collect())
    }

    fn cause_of_removal(&self, _: &str) -> Result<Cause, CorpusError> {
        Ok(Cause::Gone)
    }

    fn seeds(&self) -> &[Seed] {
        &[]
    }

    fn chunking(&self) -> &Chunking {
        &self.chunking
    }

    fn cache(&self) -> Option<&dyn TextCache> {
        Some(self)
    }
}

/// It keeps texts and no chunks.
impl TextCache for Memory {
    fn settled(&self, _: &str) -> Option<Key> {
        None
    }

    fn has(&self, keys: &[Key], recipe: Option<Key>) -> Result<Vec<bool>, CorpusError> {
        Ok(self.texts(keys)?.iter().map(|text| text.is_some() && recipe.is_none()).collect())
    }

    fn texts(&self, keys: &[Key]) -> Result<Vec<Option<DocumentText>>, CorpusError> {
        let texts = self.texts.lock().expect("no thread panicked");
        Ok(keys.iter().map(|key| texts.get(key).cloned()).collect())
    }

    fn keep_texts(&self, texts: &[(Key, Digest, &DocumentText)]) -> Result<(), CorpusError> {
        self.texts
            .lock()
            .expect("no thread panicked")
            .extend(texts.iter().map(|(key, _, text)| (*key, (*text).clone())));
        Ok(())
    }

    fn chunks(&self, keys: &[Key], _: Key) -> Result<Vec<Option<Vec<Chunk>>>, CorpusError> {
        Ok(vec![None; keys.len()])
    }

    fn keep_chunks(&self, _: &[(Key, &[Chunk])], _: Key) -> Result<(), CorpusError> {
        Ok(())
    }
}

pub(crate) struct Out(TempDir);

impl Out {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().expect("a temporary directory"))
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Exports, and checks that each row describes its file.
    pub(crate) fn export(&self, corpus: &Memory, format: Format) -> Exported {
        let exported = export(corpus, format, self.path()).expect("the export succeeds");
        self.assert_manifest_is_true();
        assert!(self.rows().iter().map(|row| &row.url).eq(corpus.documents.keys()));
        exported
    }

    pub(crate) fn assert_manifest_is_true(&self) {
        for row in self.rows() {
            let bytes = fs::read(self.path().join(&row.path)).expect("the file exists");
            assert_eq!((row.sha256, row.bytes), (Digest::of(&bytes), bytes.len() as u64), "{}", row.url);
        }
    }

    pub(crate) fn rows(&self) -> Vec<ManifestRow> {
        read_manifest(&self.path().join("manifest.jsonl")).and_then(Iterator::collect).expect("a manifest")
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        let lines = fs::read_to_string(self.path().join("changes.jsonl")).expect("the file exists");
        lines.lines().map(|line| serde_json::from_str(line).expect("a change")).collect()
    }

    /// The file of the document whose URL ends in `suffix`.
    pub(crate) fn file(&self, suffix: &str) -> PathBuf {
        self.path().join(self.rows().into_iter().find(|row| row.url.ends_with(suffix)).expect("a row").path)
    }

    /// Everything below the folder, hidden files and directories included. A directory has no bytes.
    ///
    /// `changes.jsonl` is left out, since it depends on what the folder held.
    pub(crate) fn snapshot(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let mut found = BTreeMap::new();
        let mut pending = vec![self.path().to_owned()];
        while let Some(directory) = pending.pop() {
            for path in fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()) {
                found.insert(path.strip_prefix(self.path()).expect("it is below").to_owned(), fs::read(&path).ok());
                pending.push(path);
            }
        }
        found.remove(Path::new("changes.jsonl"));
        found
    }

    /// Asserts that nothing tells this folder from one that `corpus` was exported to just once.
    pub(crate) fn assert_as_new(&self, corpus: &Memory, format: Format) {
        let fresh = Self::new();
        fresh.export(corpus, format);
        assert_eq!(self.snapshot(), fresh.snapshot());
    }
}
