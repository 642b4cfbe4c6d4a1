//! What a caller may say of a crawl, a map or a batch. The names of both versions are read.

use std::collections::BTreeMap;

use pgtrawl_model::{PageRules, Scope, Seed};
use pgtrawl_sources::{PathRules, Site, SitemapUse, check_patterns};
use pgtrawl_store::CallKind;

use crate::error::ApiError;
use crate::fields::{Fields, Unoffered, invalid, not_offered};
use crate::page_options::{PageOptions, address, timeout};
use crate::state::{ApiOptions, Call};

pub(crate) const MAX_PAGES: u32 = 100_000;
const DEFAULT_PAGES: u32 = 10_000;
const MAX_DEPTH: u32 = 10_000;
const MAX_BATCH_URLS: usize = 1000;

const OPERATORS_PACE: &str = "a host's pace is shared by all, and set by the operator and its robots.txt";
const UNOFFERED: [Unoffered; 8] = [
    ("prompt", "it has no language model"),
    ("allowExternalLinks", "a crawl stays on its site"),
    ("ignoreRobotsTxt", "a call always obeys robots.txt"),
    ("robotsUserAgent", "the operator sets the user agent"),
    ("delay", OPERATORS_PACE),
    ("zeroDataRetention", "pages are stored until the call expires"),
    ("location", "pages are fetched from where the workers are"),
    ("appendToId", "a batch is verified as a whole"),
];

pub(crate) fn crawl(fields: &Fields, operator: &ApiOptions) -> Result<Call, ApiError> {
    fields.refuse(&UNOFFERED)?;
    let url = address(&fields.required::<String>("url")?, operator.allow_private)?;
    let options = PageOptions::read(&fields.object("scrapeOptions")?)?;
    let has_subdomains = fields.flag("allowSubdomains", false)?;
    check_concurrency(fields, (!has_subdomains).then(|| operator.cap(url.host())))?;
    let paths = PathRules {
        include: patterns(fields, "includePaths")?,
        exclude: patterns(fields, "excludePaths")?,
        on_full_url: fields.flag("regexOnFullURL", false)?,
        whole_site: fields.flag("crawlEntireDomain", false)? | fields.flag("allowBackwardLinks", false)?,
        max_depth: fields.number("maxDepth", 0..=MAX_DEPTH)?,
    };
    let site = Site { url, sitemap: sitemap(fields)?, paths, lists_only: false };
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
    let mut seeds = BTreeMap::new();
    let mut caps = BTreeMap::new();
    let mut refused = Vec::new();
    let mut first = None;
    for text in texts {
        match address(&text, operator.allow_private) {
            Ok(url) => {
                caps.insert(url.host().to_owned(), operator.cap(url.host()));
                seeds.insert(url.clone(), options.seed(&Site::page(url)));
            }
            Err(refusal) if skips_invalid => {
                first.get_or_insert(refusal);
                refused.push(text);
            }
            Err(refusal) => return Err(refusal),
        }
    }
    if seeds.is_empty() {
        return Err(first.unwrap_or_else(|| invalid("urls", "give at least one")));
    }
    check_concurrency(fields, Some(caps.into_values().fold(0, u32::saturating_add)))?;
    let seeds = seeds.into_values().collect();
    Ok((Call { kind: CallKind::Batch, seeds, formats: options.formats, timeout: options.timeout }, refused))
}

/// `maxConcurrency` holds only if the caps of the call's hosts already keep it within that.
fn check_concurrency(fields: &Fields, caps: Option<u32>) -> Result<(), ApiError> {
    match fields.number("maxConcurrency", 1..=u32::MAX)? {
        Some(wanted) if caps.is_none_or(|caps| wanted < caps) => {
            Err(not_offered("a maxConcurrency below the caps of the hosts", OPERATORS_PACE))
        }
        _ => Ok(()),
    }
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
