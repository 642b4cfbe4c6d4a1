//! Finds the versions and translations of a site by their addresses: `/en/stable/x` beside `/en/2.1/x` and `/de/stable/x`.
//!
//! A word of a URL that could name a version or a language is a **mark**. Pages are **twins** if their URLs differ only
//! in a mark, or in having one. All pages that have one mark in one place are an **edition**.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use pgtrawl_store::ListedDocument;
use serde::Serialize;

use super::literal;
use crate::humanize::count;

const MIN_TWINS: usize = 3;
/// Versions that are named by a word. The first two are preferred to any number, and any number to the rest.
const VERSION_WORDS: [&str; 15] = [
    "stable", "current", "latest", "main", "master", "dev", "devel", "next", "nightly", "old", "archive", "legacy",
    "backup", "print", "amp",
];
const LANGUAGES: &str = "ar bg bn ca cs da de el en es et eu fa fi fr gl he hi hr hu id it ja ko lt lv ms nb nl no pl pt \
                         ro ru sk sl sr sv ta th tr uk vi zh";
/// The name of the edition whose URLs have no mark.
const UNMARKED: &str = "";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Versions,
    Translations,
}

#[derive(Debug, Serialize)]
pub struct NearCopies {
    pub kind: Kind,
    /// The edition to keep. It is empty for the pages whose URLs name none.
    pub keep: String,
    /// How many documents each of the others has.
    pub others: BTreeMap<String, u64>,
    /// How many of those have no twin among the kept ones.
    pub unique: u64,
    /// One glob for each of the others.
    pub exclude: Vec<String>,
}

impl NearCopies {
    pub fn describe(&self) -> String {
        let kind = if self.kind == Kind::Versions { "Versions" } else { "Translations" };
        let kept = if self.keep == UNMARKED { "the main pages" } else { &self.keep };
        let others: Vec<String> = self.others.iter().map(|(name, documents)| format!("{name} ({documents})")).collect();
        let unique = match self.unique {
            0 => String::new(),
            unique => format!("; only they have {}", count(unique, "page")),
        };
        format!("{kind} of {kept}: {}{unique}", others.join(", "))
    }
}

/// Where marks stand, as the glob's text before and after one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// Outer places come first, so that what they exclude is not reported again.
    depth: usize,
    kind: Kind,
    before: String,
    after: &'static str,
}

/// Documents by their URL without the mark.
type Edition<'a> = HashMap<String, &'a ListedDocument>;

/// The groups among a source's documents, and the documents that their globs would leave.
pub(super) fn find<'a>(seed: &str, documents: &[&'a ListedDocument]) -> (Vec<NearCopies>, Vec<&'a ListedDocument>) {
    let mut places = BTreeMap::<Place, BTreeMap<&str, Edition<'a>>>::new();
    for document in documents {
        for (place, mark, unmarked) in marks(&document.url) {
            places.entry(place).or_default().entry(mark).or_default().insert(unmarked, document);
        }
    }
    let mut kept: HashMap<&str, &'a ListedDocument> = documents.iter().map(|it| (it.url.as_str(), *it)).collect();
    let mut groups = Vec::new();
    for (place, mut editions) in places {
        editions
            .values_mut()
            .for_each(|edition| edition.retain(|_, document| kept.contains_key(document.url.as_str())));
        let urls = editions.values().flat_map(HashMap::keys);
        let unmarked = urls.filter_map(|url| Some((url.clone(), *kept.get(url.as_str())?))).collect();
        editions.insert(UNMARKED, unmarked);
        editions.retain(|_, edition| edition.len() >= MIN_TWINS);
        if let Some(group) = group(&place, &editions, seed) {
            for document in group.others.keys().flat_map(|name| editions[name.as_str()].values()) {
                kept.remove(document.url.as_str());
            }
            groups.push(group);
        }
    }
    (groups, documents.iter().copied().filter(|document| kept.contains_key(document.url.as_str())).collect())
}

fn group(place: &Place, editions: &BTreeMap<&str, Edition>, seed: &str) -> Option<NearCopies> {
    let seeded: HashSet<&str> = marks(seed).filter(|(own, ..)| own == place).map(|(_, mark, _)| mark).collect();
    let (keep, original) =
        editions.iter().max_by_key(|(name, pages)| (seeded.contains(*name), preference(name), pages.len()))?;
    let mut group = NearCopies {
        kind: place.kind,
        keep: (*keep).to_owned(),
        others: BTreeMap::new(),
        unique: 0,
        exclude: Vec::new(),
    };
    // No glob tells the unmarked pages from the rest.
    for (name, edition) in editions.iter().filter(|(name, _)| *name != keep && **name != UNMARKED) {
        let pairs: Vec<_> = edition.iter().filter_map(|(url, page)| Some((*page, *original.get(url)?))).collect();
        let twins = pairs.iter().filter(|(a, b)| place.kind == Kind::Translations || are_alike(a, b)).count();
        if twins >= MIN_TWINS && 2 * twins >= edition.len() {
            group.others.insert((*name).to_owned(), edition.len() as u64);
            group.unique += (edition.len() - pairs.len()) as u64;
            group.exclude.push(format!("{}{name}{}", place.before, place.after));
        }
    }
    (!group.others.is_empty()).then_some(group)
}

/// The greatest is kept.
fn preference(name: &str) -> impl Ord + use<> {
    let word = VERSION_WORDS.iter().position(|word| *word == name);
    let numbers: Vec<u64> =
        name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect();
    let is_english = name.split(['-', '_']).next() == Some("en");
    (name == UNMARKED, is_english, word.is_some_and(|at| at < 2), word == Some(2), numbers, word.map(Reverse))
}

/// Two versions of a page have much the same size, and titles that begin alike. Two years' minutes do not.
fn are_alike(a: &ListedDocument, b: &ListedDocument) -> bool {
    let sizes = [a, b].map(|document| document.text_bytes.unwrap_or(document.bytes));
    let first_word = |document: &ListedDocument| {
        let mut words = document.title.as_deref()?.split_whitespace();
        words.find(|word| word.chars().all(char::is_alphabetic)).map(str::to_lowercase)
    };
    3 * sizes[0].abs_diff(sizes[1]) <= sizes[0].max(sizes[1]) && first_word(a) == first_word(b)
}

/// Each mark of a URL, with its place, and the URL without it.
fn marks(url: &str) -> impl Iterator<Item = (Place, &str, String)> {
    let host = url.find("://").map_or(0, |at| at + 3);
    let path_end = url.find('?').unwrap_or(url.len()).max(host);
    let path = url[host..path_end].find('/').map_or(path_end, |at| host + at);
    let file = url[..path_end].rfind('/').map_or(path, |at| at + 1).max(path);
    let ended_by = move |part: Range<usize>, separator: char| {
        let mut start = part.start;
        url[part.clone()].match_indices(separator).map(move |(at, _)| {
            let word = start..part.start + at;
            start = word.end + 1;
            word
        })
    };
    // A mark goes with the separator after it.
    let mark = move |word: Range<usize>, kind, before: String, after| {
        let place = Place { depth: url[..word.start].matches('/').count(), kind, before, after };
        (place, &url[word.clone()], format!("{}{}", &url[..word.start], &url[word.end + 1..]))
    };
    let names_language = move |word: &Range<usize>| is_language(&url[word.clone()]);
    let in_host = ended_by(host..path, '.').take(1).filter(names_language);
    let in_host = in_host.map(move |word| mark(word, Kind::Translations, literal(&url[..host]), ".*"));
    let in_folders = ended_by(path..file, '/').filter_map(move |word| {
        let kind = if names_language(&word) { Some(Kind::Translations) } else { version(&url[word.clone()]) };
        Some(mark(word.clone(), kind?, literal(&url[..word.start]), "/*"))
    });
    let in_file = ended_by(file..path_end, '.').skip(1).filter(names_language);
    let in_file = in_file.map(move |word| mark(word, Kind::Translations, literal(&url[..file]) + "*.", ".*"));
    let in_query = url[path_end..].rsplit_once(['?', '&']).and_then(|(_, last)| {
        let (name, value) = last.split_once('=').filter(|(_, value)| is_language(value))?;
        let before = format!("*[?&]{}=", literal(name));
        let place = Place { depth: usize::MAX, kind: Kind::Translations, before, after: "" };
        Some((place, value, url[..url.len() - last.len() - 1].to_owned()))
    });
    in_host.chain(in_folders).chain(in_file).chain(in_query)
}

/// `de`, `pt-BR` or `zh_Hans`.
fn is_language(word: &str) -> bool {
    let (code, region) = word.split_once(['-', '_']).unwrap_or((word, "XX"));
    let is_region = matches!(region.len(), 2 | 4) && region.bytes().all(|byte| byte.is_ascii_alphabetic());
    code.len() == 2 && is_region && LANGUAGES.split(' ').any(|known| known == code)
}

/// `stable`, `15`, `v2`, `3.11`, `4.x` or `slurm-23.02`. A longer number is a year or an id.
fn version(word: &str) -> Option<Kind> {
    let number = word.trim_start_matches(|c: char| c.is_ascii_alphabetic() || matches!(c, '-' | '_'));
    let is_dotted = number.split_once('.').is_some_and(|(major, _)| major.parse::<u32>().is_ok());
    let is_plain =
        matches!(&word[..word.len() - number.len()], "" | "v") && number.len() <= 2 && number.parse::<u8>().is_ok();
    (is_dotted || is_plain || VERSION_WORDS.contains(&word)).then_some(Kind::Versions)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The globs for a site that has three pages for each pattern, in which `%` stands for the page's name.
    fn advice(seed: &str, patterns: &[&str]) -> Vec<String> {
        let page = |pattern: &str, name: &str| ListedDocument {
            url: format!("https://{}", pattern.replace('%', name)),
            title: Some(name.to_owned()),
            bytes: 1000,
            ..ListedDocument::default()
        };
        let pages = patterns.iter().flat_map(|pattern| ["install", "use", "faq"].map(|name| page(pattern, name)));
        let pages: Vec<ListedDocument> = pages.collect();
        let (groups, _) = find(&format!("https://{seed}"), &pages.iter().collect::<Vec<_>>());
        groups.into_iter().flat_map(|group| group.exclude).map(|glob| glob.replace("https://", "")).collect()
    }

    #[test]
    fn the_stable_english_edition_is_kept_unless_the_source_names_another() {
        let site = ["a.org/en/stable/%", "a.org/en/2.1/%", "a.org/de/stable/%", "a.org/de/2.1/%"];
        assert_eq!(advice("a.org/", &site), ["a.org/de/*", "a.org/en/2.1/*"]);
        assert_eq!(advice("a.org/de/2.1/", &site), ["a.org/en/*", "a.org/de/stable/*"]);
        assert_eq!(advice("a.org/", &["a.org/v9/%", "a.org/v10/%", "a.org/dev/%"]), ["a.org/dev/*", "a.org/v9/*"]);
    }

    #[test]
    fn a_language_is_found_in_the_host_a_folder_the_files_name_and_the_query() {
        assert_eq!(advice("a.org/", &["a.org/%", "fr.a.org/%"]), ["fr.*"]);
        assert_eq!(advice("a.org/", &["a.org/%/", "a.org/pt-BR/%/"]), ["a.org/pt-BR/*"]);
        assert_eq!(advice("a.org/", &["a.org/%.en.html", "a.org/%.ja.html"]), ["a.org/*.ja.*"]);
        assert_eq!(advice("a.org/", &["a.org/%", "a.org/%?hl=ko"]), ["*[?&]hl=ko"]);
    }

    #[test]
    fn years_ids_and_departments_are_no_editions() {
        let sites: [&[&str]; 3] = [
            &["a.org/2023/%", "a.org/2024/%"],
            &["a.org/issues/1%", "a.org/issues/2%"],
            &["a.org/it/%-printers", "a.org/hr/%-leave"],
        ];
        for site in sites {
            assert_eq!(advice("a.org/", site), [""; 0], "{site:?}");
        }
    }
}
