//! What a caller may say of a crawl, a map or a batch. The names of both versions are read.

use std::collections::{BTreeMap, BTreeSet};

use pgtrawl_model::{Key, Lane, PageRules, Scope, Seed, WebUrl};
use pgtrawl_sources::{PathRules, Site, SitemapUse, check_patterns};
use pgtrawl_store::CallKind;
use uuid::Uuid;

use crate::error::ApiError;
use crate::fields::{Fields, Unoffered, invalid};
use crate::page_options::{PageOptions, address, timeout};
use crate::state::{ApiOptions, Call};

pub(crate) const MAX_PAGES: u32 = 100_000;
const DEFAULT_PAGES: u32 = 10_000;
const MAX_DEPTH: u32 = 10_000;
const MAX_BATCH_URLS: usize = 1000;

const UNOFFERED: [Unoffered; 8] = [
    ("prompt", "it has no language model"),
    ("allowExternalLinks", "a crawl stays on its site"),
    ("ignoreRobotsTxt", "a call always obeys robots.txt"),
    ("robotsUserAgent", "the operator sets the user agent"),
    ("delay", "a host's pace is shared by all, and set by the operator and its robots.txt"),
    ("zeroDataRetention", "pages are stored until the call expires"),
    ("location", "pages are fetched from where the workers are"),
    ("appendToId", "a batch is verified as a whole"),
];

pub(crate) fn crawl(fields: &Fields, operator: &ApiOptions) -> Result<Call, ApiError> {
    fields.refuse(&UNOFFERED)?;
    let url = address(&fields.required::<String>("url")?, operator.allow_private)?;
    let options = PageOptions::read(&fields.object("scrapeOptions")?)?;
    let has_subdomains = fields.flag("allowSubdomains", false)?;
    let lane = lane(fields, &url, (!has_subdomains).then(|| operator.cap(url.host())))?;
    let paths = PathRules {
        include: patterns(fields, "includePaths")?,
        exclude: patterns(fields, "excludePaths")?,
        on_full_url: fields.flag("regexOnFullURL", false)?,
        whole_site: fields.flag("crawlEntireDomain", false)? | fields.flag("allowBackwardLinks", false)?,
        max_depth: fields.number("maxDepth", 0..=MAX_DEPTH)?,
    };
    let site = Site { url, sitemap: sitemap(fields)?, paths, lists_only: false, lane };
    let hops = fields.number("maxDiscoveryDepth", 0..=MAX_DEPTH)?.unwrap_or(MAX_DEPTH);
    let seed = Seed {
        depth: if site.sitemap == SitemapUse::Only { 1 } else { hops + 1 },
        max_pages: fields.number("limit", 1..=MAX_PAGES)?.unwrap_or(DEFAULT_PAGES),
        pages: PageRules {
            keep_duplicates: !fields.flag("deduplicateSimilarURLs", true)?,
            ..page_rules(has_subdomains, fields.flag("ignoreQueryParameters", false)?)
        },
        ..options.seed(&site)
    };
    Ok(Call { kind: CallKind::Crawl, seeds: [seed].into(), formats: options.formats, timeout: options.timeout })
}

pub(crate) fn map(fields: &Fields, operator: &ApiOptions) -> Result<Call, ApiError> {
    fields.refuse(&UNOFFERED)?;
    let url = address(&fields.required::<String>("url")?, operator.allow_private)?;
    let site = Site { sitemap: sitemap(fields)?, lists_only: true, ..Site::page(url) };
    let seed = Seed {
        depth: if site.sitemap == SitemapUse::Only { 1 } else { 2 },
        pages: page_rules(fields.flag("includeSubdomains", true)?, fields.flag("ignoreQueryParameters", true)?),
        ..site.seed()
    };
    Ok(Call { kind: CallKind::Map, seeds: [seed].into(), formats: Vec::new(), timeout: timeout(fields)? })
}

/// Also returns the URLs that it leaves out.
pub(crate) fn batch(fields: &Fields, operator: &ApiOptions) -> Result<(Call, Vec<String>), ApiError> {
    fields.refuse(&UNOFFERED)?;
    let options = PageOptions::read(fields)?;
    let texts = fields.required::<Vec<String>>("urls")?;
    if texts.len() > MAX_BATCH_URLS {
        return Err(invalid("urls", format!("give at most {MAX_BATCH_URLS}, and the rest in another batch")));
    }
    let skips_invalid = fields.flag("ignoreInvalidURLs", true)?;
    let mut urls = BTreeSet::new();
    let mut caps = BTreeMap::new();
    let mut refused = Vec::new();
    let mut first = None;
    for text in texts {
        match address(&text, operator.allow_private) {
            Ok(url) => {
                caps.insert(url.host().to_owned(), operator.cap(url.host()));
                urls.insert(url);
            }
            Err(refusal) if skips_invalid => {
                first.get_or_insert(refusal);
                refused.push(text);
            }
            Err(refusal) => return Err(refusal),
        }
    }
    let start = urls.first().ok_or_else(|| first.unwrap_or_else(|| invalid("urls", "give at least one")))?;
    let lane = lane(fields, start, Some(caps.into_values().fold(0, u32::saturating_add)))?;
    let seed = |url| Seed {
        pages: PageRules { keep_duplicates: true, ..PageRules::default() },
        ..options.seed(&Site { lane: lane.clone(), ..Site::page(url) })
    };
    let seeds = urls.into_iter().map(seed).collect();
    Ok((Call { kind: CallKind::Batch, seeds, formats: options.formats, timeout: options.timeout }, refused))
}

/// What keeps a call within its `maxConcurrency`, unless `caps`, the sum of its hosts' caps, already does.
fn lane(fields: &Fields, start: &WebUrl, caps: Option<u32>) -> Result<Option<Lane>, ApiError> {
    let wanted = fields.number("maxConcurrency", 1..=u32::MAX)?.filter(|wanted| caps.is_none_or(|caps| *wanted < caps));
    // A repeated request must give the same seeds, so the name comes from the start and not from the call's id.
    let name = format!("API call {}", Uuid::from_bytes(Key::of(start.as_str()).0));
    Ok(wanted.map(|wanted| Lane { name, cap: Some(wanted.min(MAX_PAGES)) }))
}

fn sitemap(fields: &Fields) -> Result<SitemapUse, ApiError> {
    let in_v1 = match (fields.flag("sitemapOnly", false)?, fields.flag("ignoreSitemap", false)?) {
        (true, _) => SitemapUse::Only,
        (false, true) => SitemapUse::Skip,
        (false, false) => SitemapUse::Include,
    };
    Ok(fields.get("sitemap")?.unwrap_or(in_v1))
}

fn patterns(fields: &Fields, name: &str) -> Result<Vec<String>, ApiError> {
    let patterns = fields.texts(name)?;
    check_patterns(&patterns).map_err(|error| invalid(name, error))?;
    Ok(patterns)
}

fn page_rules(has_subdomains: bool, drops_queries: bool) -> PageRules {
    PageRules {
        scope: if has_subdomains { Scope::Domain } else { Scope::Host },
        drop_params: drops_queries.then(|| "*".to_owned()).into_iter().collect(),
        ..PageRules::default()
    }
}
