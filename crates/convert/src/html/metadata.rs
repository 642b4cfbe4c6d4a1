//! What a page states about itself, in meta tags, microdata and JSON-LD.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::rfc2822;
use serde_json::Value;

use super::dom::tree::Node;

// The properties that state each thing, in lower case and the most trusted first.
const LANGUAGE: &[&str] = &["lang", "content-language", "dc.language", "dcterms.language", "inlanguage", "og:locale"];
const DESCRIPTION: &[&str] =
    &["description", "og:description", "twitter:description", "dc.description", "dcterms.description"];
const PUBLISHED: &[&str] = &[
    "article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.created",
    "datecreated",
    "dcterms.date",
    "dc.date",
    "pubdate",
    "date",
    "published",
];
const MODIFIED: &[&str] = &[
    "article:modified_time",
    "datemodified",
    "og:updated_time",
    "dcterms.modified",
    "dc.date.modified",
    "last-modified",
    "updated",
];

/// Ways to write a day that cannot be misread, as 01/02/2024 can.
const DAY_FORMATS: &[&str] = &["%Y/%m/%d", "%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y"];

/// Parsed JSON takes many times its size.
const MAX_JSON_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Statements {
    /// The first value of each property.
    properties: HashMap<String, String>,
    /// The names of schema.org's types.
    types: Vec<String>,
}

impl Statements {
    pub(super) fn of(page: Node) -> Self {
        let mut statements = Self::default();
        for node in page.descendants().filter(|node| node.is_element()) {
            statements.read_element(node);
        }
        statements
    }

    pub(super) fn get(&self, property: &str) -> Option<&str> {
        self.properties.get(property).map(String::as_str)
    }

    pub(super) fn has_type(&self, wanted: impl Fn(&str) -> bool) -> bool {
        self.types.iter().any(|name| wanted(name))
    }

    pub(super) fn metadata(&self) -> BTreeMap<String, String> {
        let first = |properties: &[&str], read: fn(&str) -> Option<String>| {
            properties.iter().find_map(|property| read(self.get(property)?))
        };
        let entries = [
            ("language", first(LANGUAGE, language)),
            ("description", first(DESCRIPTION, |text| Some(text.to_owned()))),
            ("published", first(PUBLISHED, date)),
            ("modified", first(MODIFIED, date)),
        ];
        entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }

    fn read_element(&mut self, node: Node) {
        if let Some(name) = node.attribute("itemtype").and_then(|url| url.rsplit('/').next()) {
            self.types.push(name.to_owned());
        }
        let value = || node.attribute("content").or(node.attribute("datetime"));
        if let Some(property) = node.attribute("itemprop").filter(|property| property.starts_with("date")) {
            self.add(property, value());
        }
        match node.name() {
            "html" | "body" => self.add("lang", node.attribute("lang").or(node.attribute("xml:lang"))),
            "meta" => {
                let keys = ["name", "property", "http-equiv"].into_iter().filter_map(|key| node.attribute(key));
                keys.for_each(|property| self.add(property, value()));
            }
            "time" => {
                let classes = node.classes().map(|class| class.trim_start_matches("dt-"));
                classes.filter(|class| matches!(*class, "published" | "updated")).for_each(|c| self.add(c, value()));
            }
            "script" if node.attribute("type") == Some("application/ld+json") => {
                let json = node.only_child().map(Node::text).filter(|json| json.len() <= MAX_JSON_BYTES);
                // Broken JSON states nothing, and is common.
                if let Some(Ok(entity)) = json.map(serde_json::from_str) {
                    self.read_entity(&entity);
                }
            }
            _ => {}
        }
    }

    /// Reads the page's own entities, and not the comments, reviews or videos that they hold.
    fn read_entity(&mut self, entity: &Value) {
        match entity {
            Value::Array(entities) => entities.iter().for_each(|entity| self.read_entity(entity)),
            Value::Object(fields) => {
                let types = entity["@type"].as_array().map_or(std::slice::from_ref(&entity["@type"]), Vec::as_slice);
                self.types.extend(types.iter().filter_map(Value::as_str).map(str::to_owned));
                if !matches!(entity["@type"].as_str(), Some("Comment" | "ImageObject" | "Review" | "WebSite")) {
                    for key in ["datePublished", "dateCreated", "dateModified", "inLanguage"] {
                        self.add(key, entity[key].as_str());
                    }
                }
                ["@graph", "mainEntity"].iter().filter_map(|key| fields.get(*key)).for_each(|e| self.read_entity(e));
            }
            _ => {}
        }
    }

    fn add(&mut self, property: &str, value: Option<&str>) {
        let value = value.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        if !value.is_empty() {
            self.properties.entry(property.to_ascii_lowercase()).or_insert(value);
        }
    }
}

/// A language tag such as `de` or `pt-BR`, and not a template's unfilled variable.
fn language(stated: &str) -> Option<String> {
    let tag = stated.split(',').next()?.trim().replace('_', "-");
    let is_tag = (2..=3).contains(&tag.split('-').next()?.len())
        && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_tag.then_some(tag)
}

/// An instant in UTC if the page gives an offset, and else the day.
fn date(stated: &str) -> Option<String> {
    let instant = stated.parse::<Timestamp>().or_else(|_| rfc2822::parse(stated).map(|zoned| zoned.timestamp()));
    let day = || {
        let iso = stated.get(..10).and_then(|day| day.parse::<Date>().ok());
        iso.or_else(|| DAY_FORMATS.iter().find_map(|format| Date::strptime(format, stated).ok()))
    };
    let date = instant.map(|instant| format!("{instant:.0}")).ok().or_else(|| Some(day()?.to_string()))?;
    // What generators write for a date that was never set.
    (!date.starts_with("000") && !date.starts_with("1970-01-01")).then_some(date)
}
