//! `pgtrawl.toml`: any flag by its name, and overrides for single hosts and sources.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;

use pgtrawl_model::{HeaderValue, HostLimits, HostRules, decode};
use serde::Deserialize;
use toml::{Table, Value};

use super::spelling::nearest;
use super::units;
use crate::exit::Error;

const DEFAULT_NAME: &str = "pgtrawl.toml";
/// A header whose name holds one of these carries a secret.
const SECRET_WORDS: [&str; 7] = ["auth", "cookie", "token", "key", "secret", "password", "session"];

#[derive(Debug, Default)]
pub(crate) struct SettingsFile {
    pub(super) name: String,
    pub(super) flags: BTreeMap<String, Vec<String>>,
    pub(crate) host_rules: BTreeMap<String, HostRules>,
    pub(crate) host_limits: BTreeMap<String, HostLimits>,
    /// By the normal form of the source's line.
    pub(crate) sources: BTreeMap<String, SourceSettings>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct HostSettings {
    #[serde(alias = "per-host")]
    cap: Option<u32>,
    rate: Option<f64>,
    #[serde(default)]
    ignore_robots: bool,
    #[serde(default)]
    headers: BTreeMap<String, HeaderValue>,
}

/// Each replaces the flag of the same name for one source.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct SourceSettings {
    pub(crate) depth: Option<u32>,
    pub(crate) max_pages: Option<u32>,
    pub(crate) include: Option<Vec<String>>,
    pub(crate) exclude: Option<Vec<String>>,
    pub(crate) render: Option<bool>,
    #[serde(alias = "allowed-hosts")]
    pub(crate) allowed_host: Option<Vec<String>>,
    pub(crate) sitemap_min_pages: Option<u32>,
    pub(crate) sitemap_max_pages: Option<u32>,
    /// It has no flag, since a pattern fits one forge only.
    pub(crate) file_url: Option<String>,
}

impl SettingsFile {
    /// Reads `path`, or else the default file if there is one. `flags` are the names that it may set.
    pub(super) fn read(path: Option<&Path>, flags: &BTreeSet<String>) -> Result<Self, Error> {
        let name = path.map_or_else(|| DEFAULT_NAME.to_owned(), |path| path.display().to_string());
        let bytes = match std::fs::read(path.unwrap_or(Path::new(DEFAULT_NAME))) {
            Err(error) if error.kind() == ErrorKind::NotFound && path.is_none() => return Ok(Self::default()),
            read => read.map_err(|error| Error::Usage(format!("cannot read {name}: {error}; check --settings")))?,
        };
        let mut file = Self { name: name.clone(), ..Self::default() };
        file.parse(&decode(&bytes, "text/plain"), flags).map_err(|cause| Error::Usage(format!("{name}{cause}")))?;
        Ok(file)
    }

    fn parse(&mut self, text: &str, flags: &BTreeSet<String>) -> Result<(), String> {
        // The parser's own rendering would quote the line, which may hold a password.
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let line =
                error.span().and_then(|span| text.get(..span.start)).map_or(0, |head| head.matches('\n').count());
            format!(":{}: {}; correct the TOML there", line + 1, error.message())
        })?;
        for (key, value) in with_hyphens(table) {
            let parsed = match key.as_str() {
                "hosts" | "host" => each_section(value, |name, section| self.add_host(name, section)),
                "sources" | "source" => each_section(value, |name, section| self.add_source(name, section)),
                _ if flags.contains(&key) => texts(value).map(|values| drop(self.flags.insert(key.clone(), values))),
                _ => Err(match nearest(&key, flags) {
                    Some(meant) => format!("there is no such setting; did you mean {meant}?"),
                    None => "there is no such setting; use a flag's name from `pgtrawl ingest --help`".to_owned(),
                }),
            };
            parsed.map_err(|cause| format!(": {key}: {cause}"))?;
        }
        Ok(())
    }

    fn add_host(&mut self, name: &str, section: Table) -> Result<(), String> {
        let HostSettings { cap, rate, ignore_robots, headers } = section.try_into().map_err(toml_message)?;
        let host = units::host(name)?;
        cap.map(|cap| units::positive(&cap.to_string())).transpose().map_err(|cause| format!("cap: {cause}"))?;
        rate.map(|rate| units::rate(&rate.to_string())).transpose().map_err(|cause| format!("rate: {cause}"))?;
        headers.iter().try_for_each(|(name, value)| check_header(name, value))?;
        if ignore_robots || !headers.is_empty() {
            self.host_rules.insert(host.clone(), HostRules { ignore_robots, headers });
        }
        self.host_limits.insert(host, HostLimits { cap, rate });
        Ok(())
    }

    fn add_source(&mut self, line: &str, mut section: Table) -> Result<(), String> {
        for (key, value) in &mut section {
            if value.is_str() && ["include", "exclude", "allowed-host", "allowed-hosts"].contains(&key.as_str()) {
                *value = Value::Array(vec![value.clone()]);
            }
        }
        let mut settings: SourceSettings = section.try_into().map_err(toml_message)?;
        let line = pgtrawl_sources::parse_line(line).map_err(|error| error.to_string())?.ok_or("it names no source")?;
        settings.include.iter().chain(&settings.exclude).flatten().try_for_each(|glob| units::glob(glob).map(drop))?;
        settings
            .file_url
            .as_deref()
            .map(pgtrawl_sources::git::check_pattern)
            .transpose()
            .map_err(|cause| format!("file-url: {cause}"))?;
        if settings.depth == Some(0) || settings.max_pages == Some(0) {
            return Err("depth and max-pages start at 1".to_owned());
        }
        for host in settings.allowed_host.iter_mut().flatten() {
            *host = units::host(host)?;
        }
        self.sources.insert(line.name, settings);
        Ok(())
    }
}

fn check_header(name: &str, value: &HeaderValue) -> Result<(), String> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(format!("'{name}' is no header name; use letters, digits and hyphens"));
    }
    match value {
        HeaderValue::Literal(_) if SECRET_WORDS.iter().any(|word| name.to_ascii_lowercase().contains(word)) => {
            Err(format!(
                "the header {name} looks like a secret, and settings are stored with the run; write {name} = {{ env = \
             \"VARIABLE\" }}, and set that variable for every worker"
            ))
        }
        HeaderValue::Literal(text) if text.contains(char::is_control) => {
            Err(format!("the header {name} must be one line"))
        }
        _ => Ok(()),
    }
}

fn each_section(value: Value, mut add: impl FnMut(&str, Table) -> Result<(), String>) -> Result<(), String> {
    const SHAPE: &str = "write a section for each, with its name in quotes, such as [hosts.\"docs.example.org\"]";
    let Value::Table(sections) = value else { return Err(SHAPE.to_owned()) };
    sections.into_iter().try_for_each(|(name, section)| match section {
        Value::Table(section) if !section.iter().any(|(key, value)| value.is_table() && key != "headers") => {
            add(&name, with_hyphens(section)).map_err(|cause| format!("{}: {cause}", pgtrawl_sources::redact(&name)))
        }
        _ => Err(SHAPE.to_owned()),
    })
}

/// `per_host` and `per-host` are one name.
fn with_hyphens(table: Table) -> Table {
    table.into_iter().map(|(key, value)| (key.to_ascii_lowercase().replace('_', "-"), value)).collect()
}

fn texts(value: Value) -> Result<Vec<String>, String> {
    match value {
        Value::String(text) => Ok(vec![text]),
        Value::Array(values) => Ok(values.into_iter().map(texts).collect::<Result<Vec<_>, _>>()?.concat()),
        Value::Table(_) => Err("it takes a value, not a section".to_owned()),
        other => Ok(vec![other.to_string()]),
    }
}

fn toml_message(error: toml::de::Error) -> String {
    error.to_string().trim().replace('\n', " ").replace("f64", "a number").replace("u32", "a whole number")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<SettingsFile, String> {
        let mut file = SettingsFile::default();
        file.parse(text, &["per-host", "exclude"].map(str::to_owned).into()).map(|()| file)
    }

    #[test]
    fn flags_hosts_and_sources_are_read_in_their_normal_forms() {
        let text = "per_host = 2\nexclude = ['a', 'b']\n[hosts.'Docs.A.org:443']\nrate = 1\nignore_robots = true\n\
                    [sources.'a.org/docs']\ninclude = '*/v2/*'";
        let file = parse(text).unwrap();
        assert_eq!((&file.flags["per-host"][..], file.flags["exclude"].len()), (&["2".to_owned()][..], 2));
        assert_eq!(
            (file.host_limits["docs.a.org"].rate, file.host_rules["docs.a.org"].ignore_robots),
            (Some(1.0), true)
        );
        assert_eq!(file.sources["https://a.org/docs"].include, Some(vec!["*/v2/*".to_owned()]));
    }

    #[test]
    fn a_mistake_is_named_with_its_cure() {
        let cases = [
            ("per-hots = 2", "did you mean per-host?"),
            ("\nper-host = ", ":2:"),
            ("[hosts.docs.a.org]\ncap = 1", "name in quotes"),
            ("[hosts.'a.org']\ncapp = 1", "unknown field `capp`"),
            ("[hosts.'a.org']\ncap = 0", "from 1"),
            ("[hosts.'a.org']\nheaders = { Authorization = 'Bearer hunter2' }", "env = "),
        ];
        for (text, cure) in cases {
            let message = parse(text).unwrap_err();
            assert!(message.contains(cure) && !message.contains("hunter2"), "{message}");
        }
    }
}
