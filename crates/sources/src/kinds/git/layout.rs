//! Which files of a commit are documents, and where MkDocs publishes them.

use pgtrawl_model::WebUrl;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::{self, Skip};

/// The names of MkDocs' configuration, in the order in which it looks for them.
pub const MKDOCS_FILES: [&str; 2] = ["mkdocs.yml", "mkdocs.yaml"];

const CODE_SUFFIXES: [&str; 20] = [
    "py", "js", "ts", "tsx", "jsx", "java", "go", "rs", "c", "cpp", "h", "hpp", "sh", "sql", "json", "yaml", "yml",
    "toml", "md", "txt",
];

/// Where a repository keeps its documentation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Empty, or with a final slash.
    docs_dir: String,
    site_url: Option<WebUrl>,
    /// MkDocs' `use_directory_urls: false`.
    #[serde(default)]
    has_html_urls: bool,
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
            has_html_urls: setting(&config, "use_directory_urls")
                .is_some_and(|value| ["false", "no", "off"].contains(&&*value.to_ascii_lowercase())),
        }
    }

    /// Whether a file of this name and size is worth reading.
    pub fn check(&self, path: &str, bytes: u64, tool_folders: &[String]) -> Result<(), Skip> {
        if bytes > 0 && self.page(path).is_some() { Ok(()) } else { files::check_path(path, bytes, tool_folders) }
    }

    /// Whether the file is code or documentation, without which a repository is not taken at all.
    pub fn is_essential(path: &str) -> bool {
        CODE_SUFFIXES.contains(&&*files::suffix(path))
    }

    /// The type of a file that was worth reading, if it is a document.
    pub fn content_type(&self, path: &str, content: &[u8]) -> Result<String, Skip> {
        match self.page(path) {
            Some(_) => files::check_text(content).map(|()| "text/markdown".to_owned()),
            None => files::content_type(path, content),
        }
    }

    /// For a page of the documentation, its path within it, without `.md`.
    pub(super) fn page<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(&self.docs_dir)?.strip_suffix(".md")
    }

    /// Where the file is published, if it is. A README is its folder's index, unless an `index.md` shadows it.
    pub(super) fn published_url(&self, path: &str, escaped: &str, is_shadowed: bool) -> Option<String> {
        let site = self.site_url.as_ref().filter(|_| self.page(path).is_some())?.as_str().trim_end_matches('/');
        let page = escaped.splitn(self.docs_dir.matches('/').count() + 1, '/').last()?.strip_suffix(".md")?;
        let url = format!("{site}/{page}");
        match url.strip_suffix("/README").or_else(|| url.strip_suffix("/index")) {
            Some(_) if is_shadowed => None,
            Some(folder) => Some(format!("{folder}/{}", if self.has_html_urls { "index.html" } else { "" })),
            None => Some(if self.has_html_urls { url + ".html" } else { url }),
        }
    }
}

/// Parses one top-level key alone, because the rest of the file may hold tags that only Python can read.
fn setting(config: &str, key: &str) -> Option<String> {
    let value_on = |line: &'_ str| Some(line.strip_prefix(key)?.trim_start().strip_prefix(':')?.to_owned());
    let mut lines = config.trim_start_matches('\u{feff}').lines();
    let first = lines.find_map(value_on)?;
    let value = lines.take_while(|line| line.starts_with([' ', '\t'])).fold(first, |value, line| value + "\n" + line);
    let from_environment = value.trim_start().strip_prefix("!ENV");
    let parsed: Value = serde_saphyr::from_str(&format!("value: {}", from_environment.unwrap_or(&value))).ok()?;
    let scalar =
        |value: &Value| value.as_str().map(|text| text.trim().to_owned()).or(value.as_bool().map(|on| on.to_string()));
    match (&parsed["value"], from_environment) {
        (value, None) => scalar(value),
        // `!ENV [NAME, default]` gives its default. A repository never reads this process's environment.
        (Value::Array(choices), Some(_)) if choices.len() > 1 => scalar(choices.last()?),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mkdocs_settings_are_read_past_python_and_env_tags() {
        let url = |config: &str, path| Layout::new(config.as_bytes()).published_url(path, path, false);
        let tagged = "x: !!python/name:a.b\nsite_url: 'https://d.org/v1/' # live\ndocs_dir: ./site/src/\n";
        assert_eq!(url(tagged, "site/src/a/index.md").unwrap(), "https://d.org/v1/a/");
        assert_eq!(url(tagged, "docs/a.md"), None);
        assert_eq!(url("site_url: !ENV [URL, 'https://d.org']", "docs/a.md").unwrap(), "https://d.org/a");
        assert_eq!(url("site_url:\r\n  https://d.org\r\n", "docs/a.md").unwrap(), "https://d.org/a");
        for useless in ["site_url: !ENV HOME", "site_url: [", "site_url:", "extra:\n  site_url: https://d.org", "\0"] {
            assert_eq!(url(useless, "docs/a.md"), None, "{useless}");
        }
    }

    #[test]
    fn documentation_is_exempt_from_the_limits_on_other_text() {
        let layout = Layout::new(b"");
        assert_eq!(layout.check("docs/build/a.md", 5_000_000, &[]), Ok(()));
        assert_eq!(
            [layout.check("a.log", 1_000_001, &[]), layout.check("docs/a.md", 0, &[])],
            [Err(Skip::TooLarge), Err(Skip::Empty)]
        );
    }
}
