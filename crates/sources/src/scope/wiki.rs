//! Tells a wiki's articles from its edit forms, old revisions and other tools, before any of those is requested.

use pgtrawl_model::{WebUrl, Wiki};
use url::form_urlencoded;

/// MediaWiki's namespace of generated pages, in its commonest languages. Elsewhere their robots tags keep them out.
const SPECIAL: [&str; 9] =
    ["Special:", "Spezial:", "Spécial:", "Especial:", "Speciale:", "Speciaal:", "Specjalna:", "Служебная:", "特別:"];

/// What a link on a page of a wiki leads to.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum WikiLink {
    Article,
    /// It lists articles, and is no document.
    Index,
    Tool,
}

pub(crate) fn classify(wiki: Wiki, link: &WebUrl) -> WikiLink {
    let query: Vec<_> = form_urlencoded::parse(link.query().unwrap_or_default().as_bytes()).collect();
    let value = |wanted: &str| query.iter().find(|(name, _)| name == wanted).map(|(_, value)| &**value);
    let has_any = |names: &[&str]| names.iter().any(|name| value(name).is_some());
    let is_tool = match wiki {
        Wiki::MediaWiki => {
            let path = percent_encoding::percent_decode_str(link.path()).decode_utf8_lossy();
            let is_special = |title: &str| SPECIAL.iter().any(|namespace| title.starts_with(namespace));
            value("action").is_some_and(|action| action != "view")
                || has_any(&["oldid", "diff", "curid", "printable", "redlink", "veaction", "redirect", "mobileaction"])
                || value("title").into_iter().chain(path.split('/')).any(is_special)
        }
        Wiki::DokuWiki if value("do") == Some("index") || has_any(&["idx"]) => return WikiLink::Index,
        Wiki::DokuWiki => {
            let is_script = |name| link.path().ends_with(name);
            value("do").is_some_and(|action| action != "show")
                || has_any(&["rev", "at"])
                || ["/detail.php", "/mediamanager.php", "/feed.php"].into_iter().any(is_script)
                || ["/_detail/", "/_export/"].iter().any(|folder| link.path().contains(folder))
        }
    };
    if is_tool { WikiLink::Tool } else { WikiLink::Article }
}

/// Every article links to the same index under its own name, so one address stands for them all.
pub(crate) fn index_address(link: &WebUrl, script: &WebUrl) -> Option<WebUrl> {
    let namespace = link.query()?.split('&').find(|pair| pair.starts_with("idx="));
    let folder = script.without_query();
    WebUrl::parse(&format!("{folder}?{}", namespace.unwrap_or("do=index"))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_are_told_from_articles() {
        let kind = |wiki, link| classify(wiki, &WebUrl::parse(&format!("http://a.org{link}")).unwrap());
        for link in ["/index.php?title=A&action=history", "/w/index.php?title=A&oldid=3", "/wiki/Sp%C3%A9cial:Pages"] {
            assert_eq!(kind(Wiki::MediaWiki, link), WikiLink::Tool, "{link}");
        }
        for link in ["/index.php?title=A", "/wiki/Special_relativity", "/index.php?title=Category:A&pagefrom=B"] {
            assert_eq!(kind(Wiki::MediaWiki, link), WikiLink::Article, "{link}");
        }
        assert_eq!(kind(Wiki::DokuWiki, "/doku.php?id=a&do=edit"), WikiLink::Tool);
        assert_eq!(kind(Wiki::DokuWiki, "/doku.php?id=a&do=index"), WikiLink::Index);
        assert_eq!(kind(Wiki::DokuWiki, "/lib/exe/fetch.php?media=a.pdf"), WikiLink::Article);
    }
}
