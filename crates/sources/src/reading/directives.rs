//! What a page says to crawlers, in its markup and in its headers.

use htmlize::unescape_attribute;
use pgtrawl_model::Wiki;

use super::markup::StartTag;

/// The names under which a tag speaks to us.
const AGENTS: [&str; 2] = ["robots", "pgtrawl"];
/// Rules whose colon does not follow the name of a crawler.
const RULES_WITH_VALUES: [&str; 4] = ["unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"];

/// The headers that say what a page's markup can say too.
#[derive(Debug, Default)]
pub struct PageHeaders<'a> {
    pub robots_tags: Vec<&'a str>,
    pub links: Vec<&'a str>,
    pub refresh: Option<&'a str>,
    /// A browser ran its scripts, so addresses after `#/` and `#!` are pages of their own.
    pub is_rendered: bool,
}

impl PageHeaders<'_> {
    pub fn says_noindex(&self) -> bool {
        Directives::default().with_headers(self).noindex
    }
}

#[derive(Default)]
pub(super) struct Directives {
    pub(super) noindex: bool,
    pub(super) nofollow: bool,
    /// Not yet resolved.
    pub(super) canonical: Option<String>,
    pub(super) markdown_copy: Option<String>,
    pub(super) wiki: Option<Wiki>,
}

impl Directives {
    /// A header's canonical link beats the markup's.
    pub(super) fn with_headers(mut self, headers: &PageHeaders<'_>) -> Self {
        let mut links = headers.links.iter().flat_map(|links| links.split('<')).filter_map(|link| link.split_once('>'));
        let canonical = links.find(|(_, parameters)| parameters.to_ascii_lowercase().contains("canonical"));
        self.canonical = canonical.map(|(url, _)| url.to_owned()).or(self.canonical);
        headers.robots_tags.iter().for_each(|tag| self.add_rules(tag));
        self
    }

    #[inline]
    pub(super) fn see(&mut self, tag: &StartTag<'_>) {
        let says =
            |attribute, word: &str| tag.attribute(attribute).is_some_and(|own| own.trim().eq_ignore_ascii_case(word));
        match tag.name.as_bytes() {
            b"meta" if AGENTS.iter().any(|agent| says("name", agent)) => {
                self.add_rules(tag.attribute("content").unwrap_or_default());
            }
            b"meta" if says("name", "generator") => match tag.attribute("content").unwrap_or_default() {
                name if name.starts_with("MediaWiki") => self.wiki = Some(Wiki::MediaWiki),
                name if name.starts_with("DokuWiki") => self.wiki = Some(Wiki::DokuWiki),
                _ => {}
            },
            b"link" if self.canonical.is_none() && says("rel", "canonical") => {
                self.canonical = tag.attribute("href").map(|href| unescape_attribute(href).into_owned());
            }
            b"link" if says("rel", "alternate") && says("type", "text/markdown") => {
                self.markdown_copy = tag.attribute("href").map(|href| unescape_attribute(href).into_owned());
            }
            _ => {}
        }
    }

    /// `otherbot: noindex, nofollow` speaks to another crawler up to the next name.
    fn add_rules(&mut self, rules: &str) {
        let mut is_ours = true;
        for rule in rules.to_ascii_lowercase().split([',', ';']) {
            let rule = match rule.split_once(':') {
                Some((name, _)) if RULES_WITH_VALUES.contains(&name.trim()) => continue,
                Some((agent, rule)) if !agent.trim().contains(' ') => {
                    is_ours = AGENTS.contains(&agent.trim()) || agent.trim() == "*";
                    rule
                }
                _ => rule,
            };
            for word in rule.split_whitespace().filter(|_| is_ours) {
                self.noindex |= matches!(word, "noindex" | "none");
                self.nofollow |= matches!(word, "nofollow" | "none");
            }
        }
    }
}
