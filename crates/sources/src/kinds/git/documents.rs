//! Turns the files of a snapshot into documents.

use std::collections::{BTreeMap, HashSet};

use pgtrawl_model::{Document, SourceKind};

use super::address::Repository;
use super::forge::{self, Forge};
use super::snapshot::{CommittedFile, Snapshot};
use crate::files::{escape, suffix};

pub(super) struct Documents<'a> {
    repository: &'a Repository,
    snapshot: &'a Snapshot,
    pattern: String,
    /// The folders, with their final slash, that have an `index.md`.
    indexed: HashSet<&'a str>,
}

impl<'a> Documents<'a> {
    pub(super) fn new(repository: &'a Repository, snapshot: &'a Snapshot) -> Self {
        let by_name = || repository.host.as_deref().and_then(Forge::named_by);
        let forge = snapshot.forge.or_else(by_name).unwrap_or(Forge::Other);
        let of_forge = || forge::pattern(forge, &repository.home, repository.remote.ends_with(".git"), snapshot.is_tag);
        let indexed = snapshot.files.iter().filter_map(|file| file.path.strip_suffix("index.md")).collect();
        Self { repository, snapshot, pattern: repository.file_url.clone().unwrap_or_else(of_forge), indexed }
    }

    /// Where the forge shows the file at this escaped path.
    pub(super) fn forge_url(&self, path: &str) -> String {
        forge::fill(&self.pattern, &self.repository.home, &escape(self.snapshot.reference.as_bytes()), path)
    }

    pub(super) fn of(&self, file: &CommittedFile) -> Document {
        let (Snapshot { reference, layout, .. }, CommittedFile { path, body, .. }) = (self.snapshot, file);
        let escaped = file.escaped_path.clone().unwrap_or_else(|| escape(path.as_bytes()));
        let is_shadowed = path.strip_suffix("README.md").is_some_and(|folder| self.indexed.contains(folder));
        let url = layout.published_url(path, &escaped, is_shadowed).unwrap_or_else(|| self.forge_url(&escaped));
        let fields = [("parent", &self.repository.name), ("repo_path", path), ("ref", reference)];
        let mut metadata: BTreeMap<_, _> = fields.map(|(key, value)| (key.to_owned(), value.clone())).into();
        metadata.extend(layout.page(path).map(|page| ("title".to_owned(), title(page))));
        let content_type = match (&*file.content_type, &*suffix(path)) {
            ("", "md") => "text/markdown",
            ("", "json") => "application/json",
            ("", _) => "text/plain",
            (recorded, _) => recorded,
        };
        Document { metadata, ..Document::new(url, *body, content_type.to_owned(), SourceKind::Git) }
    }
}

/// `context/getting_started` is "Getting Started".
fn title(page: &str) -> String {
    let mut title = String::new();
    for c in page.rsplit('/').next().unwrap_or(page).replace(['_', '-'], " ").chars() {
        if title.ends_with(char::is_alphabetic) {
            title.extend(c.to_lowercase());
        } else {
            title.extend(c.to_uppercase());
        }
    }
    title
}

#[cfg(test)]
mod tests {
    use pgtrawl_model::PackedBody;
    use serde_json::json;

    use super::super::address::parse_address;
    use super::super::layout::Layout;
    use super::*;

    fn documents(remote: &str, mkdocs: &str, paths: &[&str]) -> Vec<Document> {
        let files: Vec<_> = paths.iter().map(|path| json!({"path": path, "body": PackedBody::new(b"x").id})).collect();
        let stored = json!({"reference": "main", "layout": Layout::new(mkdocs.as_bytes()), "files": files});
        let repository = parse_address(remote).unwrap();
        let snapshot = serde_json::from_value(stored).unwrap();
        let documents = Documents::new(&repository, &snapshot);
        snapshot.files.iter().map(|file| documents.of(file)).collect()
    }

    #[test]
    fn a_page_has_its_published_url_and_a_title_and_code_has_a_blob_url() {
        let paths = ["docs/a/first_STEPS.md", "src/a b.rs"];
        let [page, code] = &documents("gitlab.a.org/g/r.git", "site_url: http://d.org", &paths)[..] else { panic!() };
        assert_eq!((&*page.url, &*page.metadata["title"]), ("http://d.org/a/first_STEPS", "First Steps"));
        assert_eq!(
            (&*code.url, &*code.metadata["parent"]),
            ("https://gitlab.a.org/g/r/-/blob/main/src/a%20b.rs", "r.git")
        );
    }

    #[test]
    fn without_directory_urls_a_readme_is_the_index_unless_there_is_one() {
        let paths = ["docs/a b.md", "docs/x/README.md", "docs/README.md", "docs/index.md"];
        let found = documents("a.org/r", "site_url: http://d.org\nuse_directory_urls: false", &paths);
        assert_eq!(
            found.iter().map(|document| &document.url).collect::<Vec<_>>(),
            [
                "http://d.org/a%20b.html",
                "http://d.org/x/index.html",
                "https://a.org/r/blob/main/docs/README.md",
                "http://d.org/index.html"
            ]
        );
    }
}
