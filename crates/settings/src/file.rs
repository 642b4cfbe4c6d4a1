//! `pgtrawl.toml`: any flag by its name, and overrides for single hosts and sources.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;

use pgtrawl_model::{Digest, HostLimits, HostRules, Labels, decode};
use serde::Deserialize;
use toml::{Table, Value};

use crate::document::{Document, Mistake, normal, section};
use crate::host::HostSettings;
use crate::spelling::nearest;
use crate::units;

const DEFAULT_NAME: &str = "pgtrawl.toml";
const QUOTE_THE_NAME: &str = r#"write a section for each, with its name in quotes, such as [hosts."docs.example.org"]"#;

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot read {name}: {cause}; check --settings")]
    Unreadable { name: String, cause: std::io::Error },
    /// With its file, line and keys.
    #[error("{0}")]
    Mistake(String),
}

#[derive(Debug, Default)]
pub struct SettingsFile {
    document: Document,
    pub warnings: Vec<String>,
    flags: BTreeMap<String, Vec<String>>,
    pub host_rules: BTreeMap<String, HostRules>,
    pub host_limits: BTreeMap<String, HostLimits>,
    /// By the normal form of the source's line.
    pub sources: BTreeMap<String, SourceSettings>,
    /// The keys of each source's section, as they are written.
    source_paths: BTreeMap<String, [String; 2]>,
}

/// Each replaces the flag of the same name for one source.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SourceSettings {
    pub depth: Option<u32>,
    pub max_pages: Option<u32>,
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    pub render: Option<bool>,
    #[serde(default, deserialize_with = "units::read_scope")]
    pub scope: Option<pgtrawl_model::Scope>,
    #[serde(alias = "drop-params")]
    pub drop_param: Option<Vec<String>>,
    pub keep_params: Option<bool>,
    pub keep_duplicates: Option<bool>,
    pub ignore_robots_tags: Option<bool>,
    #[serde(default, deserialize_with = "units::read_duration")]
    pub max_stale: Option<std::time::Duration>,
    pub select: Option<Vec<String>>,
    pub remove: Option<Vec<String>>,
    pub ocr_language: Option<String>,
    pub ocr_images: Option<bool>,
    pub no_ocr: Option<bool>,
    #[serde(default)]
    pub labels: Labels,
    #[serde(alias = "allowed-hosts")]
    pub allowed_host: Option<Vec<String>>,
    pub sitemap_min_pages: Option<u32>,
    pub sitemap_max_pages: Option<u32>,
    /// It has no flag, since a pattern fits one forge only.
    pub file_url: Option<String>,
    /// Those that only its kind of source has.
    #[serde(skip)]
    pub of_kind: pgtrawl_sources::KindSettings,
}

impl SettingsFile {
    /// Reads `path`, or else the default file if there is one. `flags` are the names that it may set.
    pub fn read(path: Option<&Path>, flags: &BTreeSet<String>) -> Result<Self, SettingsError> {
        let name = path.map_or_else(|| DEFAULT_NAME.to_owned(), |path| path.display().to_string());
        let bytes = match std::fs::read(path.unwrap_or(Path::new(DEFAULT_NAME))) {
            Err(error) if error.kind() == ErrorKind::NotFound && path.is_none() => return Ok(Self::default()),
            read => read.map_err(|cause| SettingsError::Unreadable { name: name.clone(), cause })?,
        };
        Self::parse(Document::new(name, &decode(&bytes, "text/plain")), flags).map_err(SettingsError::Mistake)
    }

    /// The file that was read, or that would have been.
    pub fn path(&self) -> &Path {
        Path::new(if self.document.name.is_empty() { DEFAULT_NAME } else { &self.document.name })
    }

    /// A hash of the settings in a file's `bytes`. The database's address is left out, since it may hold a password.
    pub fn digest(bytes: &[u8]) -> Digest {
        let Ok(mut table) = decode(bytes, "text/plain").parse::<Table>() else { return Digest::of(b"no TOML") };
        table.retain(|key, _| !normal(key).ends_with("database-url"));
        Digest::of(table.to_string().as_bytes())
    }

    /// The values that it gives `flag`, and where they stand.
    pub fn flag(&self, flag: &str) -> Option<(&[String], String)> {
        Some((self.flags.get(flag)?, format!("{}: {flag}", self.document.place(&[flag]))))
    }

    /// A warning for each source's section that applies to none of the sources with these `names`.
    pub fn idle_sections(&self, names: &BTreeSet<&str>) -> Vec<String> {
        let warning = |(section, place): (&String, String)| {
            let advice = match names.iter().find(|name| bare(name) == bare(section)) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "write its line as --dry-run shows it".to_owned(),
            };
            format!("{place}: the section for {section} matches no source, and is ignored; {advice}")
        };
        self.idle(names).map(warning).collect()
    }

    /// Fails where a typing mistake seems to part labels from their source, while another on its host finds the same pages.
    pub fn check_labels(&self, names: &BTreeSet<&str>, has_bad_line: bool) -> Result<(), SettingsError> {
        let host = |name: &str| bare(name).split('/').next().map(str::to_owned);
        for (section, place) in self.idle(names).filter(|(section, _)| !self.sources[*section].labels.is_empty()) {
            if names.iter().any(|name| bare(name) == bare(section) || has_bad_line && host(name) == host(section)) {
                return Err(SettingsError::Mistake(format!(
                    "{place}: the pages of {section} would be published without their labels, since no line of the list \
                     names it; correct its line, or delete the section"
                )));
            }
        }
        Ok(())
    }

    /// Each with its place in the file.
    fn idle(&self, names: &BTreeSet<&str>) -> impl Iterator<Item = (&String, String)> {
        let idle = self.source_paths.iter().filter(|(section, _)| !names.contains(section.as_str()));
        idle.map(|(section, path)| (section, self.document.place(path)))
    }

    fn parse(document: Document, flags: &BTreeSet<String>) -> Result<Self, String> {
        let table = document.parse()?;
        let mut file = Self { document, ..Self::default() };
        for (key, value) in table {
            let key = normal(&key);
            let parsed = match key.as_str() {
                "hosts" | "host" => each_section(value, flags, |name, table| file.add_host([&key, name], table)),
                "sources" | "source" => each_section(value, flags, |name, table| file.add_source([&key, name], table)),
                _ if flags.contains(&key) => {
                    texts(value).map(|values| drop(file.flags.insert(key.clone(), values))).map_err(Mistake::from)
                }
                _ => Err(Mistake::from(match nearest(&key, flags) {
                    Some(meant) => format!("there is no such setting; did you mean {meant}?"),
                    None => "there is no such setting; use a flag's name from `pgtrawl ingest --help`".to_owned(),
                })),
            };
            parsed.map_err(|mistake| file.document.describe(&mistake.within(&key)))?;
        }
        Ok(file)
    }

    fn add_host(&mut self, path: [&str; 2], table: Table) -> Result<(), Mistake> {
        let folder = Path::new(&self.document.name).parent().unwrap_or(Path::new(""));
        let (rules, limits) = section::<HostSettings>(table)?.checked(folder)?;
        let host = units::host(path[1])?;
        if self.host_limits.insert(host.clone(), limits).is_some() {
            let place = self.document.place(&path);
            self.warnings
                .push(format!("{place}: {host} has two sections, since a port makes no difference; merge them"));
        }
        if rules != HostRules::default() {
            self.host_rules.insert(host, rules);
        }
        Ok(())
    }

    fn add_source(&mut self, path: [&str; 2], table: Table) -> Result<(), Mistake> {
        let line = pgtrawl_sources::parse_line(path[1]).map_err(|error| error.to_string())?;
        let line = line.ok_or_else(|| "it names no source".to_owned())?;
        let mut settings = source_section(&line, table)?;
        self.source_paths.insert(line.name.clone(), path.map(str::to_owned));
        for (key, globs) in [("include", &settings.include), ("exclude", &settings.exclude)] {
            globs
                .iter()
                .flatten()
                .try_for_each(|glob| units::glob(glob).map(drop))
                .map_err(|cause| Mistake::at(key, cause))?;
        }
        for (key, selectors) in [("select", &settings.select), ("remove", &settings.remove)] {
            let checked = selectors.iter().flatten().try_for_each(|css| units::selector(css).map(drop));
            checked.map_err(|cause| Mistake::at(key, cause))?;
        }
        let language = settings.ocr_language.as_deref().map(units::ocr_language);
        language.transpose().map_err(|cause| Mistake::at("ocr-language", cause))?;
        let is_plain =
            |(name, value): (&String, &String)| units::label(name).is_ok() && !value.contains(char::is_control);
        if !settings.labels.iter().all(is_plain) {
            return Err(Mistake::at("labels", "each needs a name and one line of text, such as access = \"staff\""));
        }
        let file_url = settings.file_url.as_deref().map(pgtrawl_sources::git::check_pattern);
        file_url.transpose().map_err(|cause| Mistake::at("file-url", cause.to_string()))?;
        if let Some((key, _)) =
            [("depth", settings.depth), ("max-pages", settings.max_pages)].iter().find(|(_, value)| *value == Some(0))
        {
            return Err(Mistake::at(key, "it starts at 1"));
        }
        for host in settings.allowed_host.iter_mut().flatten() {
            *host = units::host(host).map_err(|cause| Mistake::at("allowed-host", cause))?;
        }
        self.sources.insert(line.name, settings);
        Ok(())
    }
}

fn source_section(line: &pgtrawl_sources::Line, table: Table) -> Result<SourceSettings, Mistake> {
    let names = line.setting_names();
    let (own, common): (Table, Table) = table.into_iter().partition(|(key, _)| names.contains(&normal(key).as_str()));
    let mut settings: SourceSettings = section(common).map_err(|mut mistake| {
        if mistake.cause.starts_with("unknown field") {
            mistake.cause.extend(names.iter().map(|name| format!(", `{name}`")));
        }
        mistake
    })?;
    for (key, value) in own {
        let key = normal(&key);
        let value = value.try_into().map_err(|error: toml::de::Error| Mistake::at(&key, error.message()))?;
        let value = line.setting(&key, value).map_err(|error| Mistake::at(&key, error.to_string()))?;
        settings.of_kind.insert(key, value);
    }
    Ok(settings)
}

fn each_section(
    value: Value,
    flags: &BTreeSet<String>,
    mut add: impl FnMut(&str, Table) -> Result<(), Mistake>,
) -> Result<(), Mistake> {
    let Value::Table(sections) = value else { return Err(QUOTE_THE_NAME.to_owned().into()) };
    sections.into_iter().try_for_each(|(name, section)| {
        let Value::Table(table) = section else { return Err(Mistake::at(&name, QUOTE_THE_NAME)) };
        // Without quotes, the name `docs.a.org` is a section `docs` that holds a section `a`.
        let is_cut = |key: &String| !name.contains('.') && table.get(key).is_some_and(Value::is_table);
        add(&name, table.clone()).map_err(|mut mistake| {
            match mistake.path.first().filter(|_| mistake.cause.starts_with("unknown field")) {
                Some(key) if is_cut(key) => mistake.cause += &format!("; if it is part of a name, {QUOTE_THE_NAME}"),
                Some(key) if flags.contains(key) => {
                    mistake.cause += "; to set it for the run, move it above the first section"
                }
                _ => {}
            }
            mistake.within(&name)
        })
    })
}

fn texts(value: Value) -> Result<Vec<String>, String> {
    match value {
        Value::String(text) => Ok(vec![text]),
        Value::Array(values) => Ok(values.into_iter().map(texts).collect::<Result<Vec<_>, _>>()?.concat()),
        Value::Table(_) => Err("it takes a value, not a section".to_owned()),
        other => Ok(vec![other.to_string()]),
    }
}

/// A source's name without what is most often mistyped: its prefix, its scheme, a final slash and its depth.
fn bare(name: &str) -> String {
    let address = name.split("://").last().unwrap_or_default();
    address.split(',').next().unwrap_or_default().trim_end_matches('/').to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<SettingsFile, String> {
        SettingsFile::parse(
            Document::new("a.toml".to_owned(), text),
            &["per-host", "exclude"].map(str::to_owned).into(),
        )
    }

    #[test]
    fn flags_hosts_and_sources_are_read_in_their_normal_forms() {
        let text = "per_host = 2\nexclude = ['a', 'b']\n[hosts.'Docs.A.org:443']\nrate = '1'\nignore_robots = true\n\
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
    fn a_section_that_matches_no_source_is_named_with_the_likely_one() {
        let file = parse("[sources.'a.org/x']\n[sources.'a.org/docs']").unwrap();
        let [warning] = &file.idle_sections(&["https://a.org/x", "sso-http://a.org/docs/"].into())[..] else {
            panic!()
        };
        assert!(warning.starts_with("a.toml:2:") && warning.ends_with("sso-http://a.org/docs/?"), "{warning}");
    }

    #[test]
    fn a_mistake_is_named_with_its_cure() {
        let cases = [
            ("per-hots = 2", "did you mean per-host?"),
            ("\nper-host = ", ":2:"),
            ("[hosts.docs.a.org]\ncap = 1", "name in quotes"),
            ("[hosts.'a.org']\ncap = 1\ncapp = 1", "a.toml:3: hosts: a.org: capp: unknown field"),
            ("[hosts.'a.org']\n\nheader = { X = 'y' }", "a.toml:3: hosts: a.org: header: unknown field"),
            ("[hosts.'a.org']\nexclude = 'a'", "move it above"),
            ("[sources.'a.org']\rdepth = 2\rMax_Pages = 'many'", "a.toml:3: sources: a.org: max-pages:"),
            ("per-host\u{a0}= 2", "no-break space"),
            ("[hosts.'a.org']\nbasic-auth = 'me:hunter2'", "user = "),
            ("[hosts.'a.org']\nbasic-auth = { user = 'me', password = 'hunter2' }", "password = { env"),
            ("[hosts.'a.org']\nheaders = 'Authorization: hunter2'", "env = "),
            ("[hosts.'a.org']\nclient-key = 'a.key'", "client-cert"),
            ("[hosts.'a.org']\ncap = 0", "from 1"),
            ("[hosts.'a.org']\nheaders = { Authorization = 'Bearer hunter2' }", "env = "),
        ];
        for (text, cure) in cases {
            let message = parse(text).unwrap_err();
            assert!(message.contains(cure) && !message.contains("hunter2"), "{message}");
        }
    }
}
