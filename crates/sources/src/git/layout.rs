//! Which files of a commit are documents, and where MkDocs publishes them.

use pgtrawl_model::WebUrl;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The names of MkDocs' configuration, in the order in which it looks for them.
pub const MKDOCS_FILES: [&str; 2] = ["mkdocs.yml", "mkdocs.yaml"];

const CODE_SUFFIXES: [&str; 20] = [
    "py", "js", "ts", "tsx", "jsx", "java", "go", "rs", "c", "cpp", "h", "hpp", "sh", "sql", "json", "yaml", "yml",
    "toml", "md", "txt",
];
const SKIPPED_FOLDERS: [&str; 9] =
    [".git", "node_modules", ".venv", "venv", "__pycache__", ".idea", ".vscode", "dist", "build"];
const MAX_CODE_BYTES: u64 = 1_000_000;
/// As far as git itself looks for a NUL to call a file binary.
const BINARY_PROBE_BYTES: usize = 8000;

/// Where a repository keeps its documentation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Empty, or with a final slash.
    docs_dir: String,
    site_url: Option<WebUrl>,
}

impl Layout {
    /// The layout that this MkDocs configuration gives. An empty one gives the defaults.
    pub fn new(mkdocs: &[u8]) -> Self {
        let config = String::from_utf8_lossy(mkdocs);
        let docs_dir = setting(&config, "docs_dir").unwrap_or_else(|| "docs".to_owned());
        let folders = docs_dir.split('/').filter(|folder| !matches!(*folder, "" | "."));
        Self {
            docs_dir: folders.map(|folder| format!("{folder}/")).collect(),
            site_url: setting(&config, "site_url").and_then(|url| WebUrl::parse(&url).ok()),
        }
    }

    /// Whether a file of this name and size is worth reading.
    pub fn may_keep(&self, path: &str, bytes: u64) -> bool {
        let is_code = || {
            CODE_SUFFIXES.contains(&suffix(path).as_str())
                && !path.rsplit('/').skip(1).any(|folder| SKIPPED_FOLDERS.contains(&folder))
        };
        bytes > 0 && (self.page(path).is_some() || (bytes <= MAX_CODE_BYTES && is_code()))
    }

    /// Whether a file that was worth reading is a document.
    pub fn keeps(&self, path: &str, content: &[u8]) -> bool {
        let is_binary = content.iter().take(BINARY_PROBE_BYTES).any(|byte| *byte == 0);
        self.page(path).is_some() || !(is_binary || content.trim_ascii().is_empty())
    }

    /// For a page of the documentation, its path within it, without `.md`.
    pub(super) fn page<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(&self.docs_dir)?.strip_suffix(".md")
    }

    /// Where the file is published, if it is.
    pub(super) fn published_url(&self, path: &str) -> Option<String> {
        Some(format!("{}/{}", self.site_url.as_ref()?.as_str().trim_end_matches('/'), self.page(path)?))
    }
}

/// In lower case, without the dot.
pub(super) fn suffix(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map(|(_, suffix)| suffix.to_ascii_lowercase()).unwrap_or_default()
}

/// Parses one top-level key alone, because the rest of the file may hold tags that only Python can read.
fn setting(config: &str, key: &str) -> Option<String> {
    let value_on = |line: &'_ str| Some(line.strip_prefix(key)?.trim_start().strip_prefix(':')?.to_owned());
    let mut lines = config.trim_start_matches('\u{feff}').lines();
    let first = lines.find_map(value_on)?;
    let value = lines.take_while(|line| line.starts_with([' ', '\t'])).fold(first, |value, line| value + "\n" + line);
    let from_environment = value.trim_start().strip_prefix("!ENV");
    let parsed: Value = serde_saphyr::from_str(&format!("value: {}", from_environment.unwrap_or(&value))).ok()?;
    match (&parsed["value"], from_environment) {
        (Value::String(text), None) => Some(text.trim().to_owned()),
        // `!ENV [NAME, default]` gives its default. A repository never reads this process's environment.
        (Value::Array(choices), Some(_)) if choices.len() > 1 => choices.last()?.as_str().map(str::to_owned),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mkdocs_settings_are_read_past_python_and_env_tags() {
        let url = |config: &str, path| Layout::new(config.as_bytes()).published_url(path);
        let tagged = "x: !!python/name:a.b\nsite_url: 'https://d.org/v1/' # live\ndocs_dir: ./site/src/\n";
        assert_eq!(url(tagged, "site/src/a/index.md").unwrap(), "https://d.org/v1/a/index");
        assert_eq!(url(tagged, "docs/a.md"), None);
        assert_eq!(url("site_url: !ENV [URL, 'https://d.org']", "docs/a.md").unwrap(), "https://d.org/a");
        assert_eq!(url("site_url:\r\n  https://d.org\r\n", "docs/a.md").unwrap(), "https://d.org/a");
        for useless in ["site_url: !ENV HOME", "site_url: [", "site_url:", "extra:\n  site_url: https://d.org", "\0"] {
            assert_eq!(url(useless, "docs/a.md"), None, "{useless}");
        }
    }

    #[test]
    fn documentation_is_exempt_from_the_limits_on_code() {
        let layout = Layout::new(b"");
        assert!(layout.may_keep("docs/build/a.md", 5_000_000) && layout.may_keep("src/A.PY", MAX_CODE_BYTES));
        for (path, bytes) in [("a.md", 1_000_001), ("docs/a.md", 0), ("web/dist/a.js", 1), ("a.png", 1), ("go", 1)] {
            assert!(!layout.may_keep(path, bytes), "{path}");
        }
        assert!(layout.keeps("a.txt", b"caf\xe9") && !layout.keeps("a.txt", b"a\0") && !layout.keeps("a.txt", b" \n"));
    }
}
