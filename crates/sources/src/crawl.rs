//! A link crawl: a page is a document, and its links on the same site are the next level.

use std::sync::Arc;

use pgtrawl_model::{FetchKind, Seed, SourceKind, WebUrl, names_an_asset};
use serde::{Deserialize, Serialize};

use crate::address::{BadLine, web_url};
use crate::follow::{Miss, Route, fail_seed, follow};
use crate::kind::Kind;
use crate::step::Role;
use crate::visit::Visitor;
use crate::{Entry, Exclusion, Profile, Source, is_action};

#[derive(Serialize, Deserialize)]
pub(crate) struct Crawl {
    url: WebUrl,
}

impl Kind for Crawl {
    const NAME: &str = "crawl";
    const PREFIX: Option<&str> = None;

    fn recognises(_: &WebUrl) -> bool {
        true
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        Ok(Self { url: web_url(text)? })
    }

    fn normal_form(&self) -> String {
        self.url.to_string()
    }

    fn profile(&self, seed: &Seed) -> Profile {
        Profile { is_single_page: seed.depth == 1, ..Profile::at(&self.url, "link crawl") }
    }

    async fn visit(&self, visit: &mut Visitor, _: Entry) {
        seed(visit, &self.url).await;
    }
}

pub(crate) async fn seed(visit: &mut Visitor, url: &WebUrl) {
    let route = Route::open(fetch_kind(&visit.source));
    let miss = page(visit, url, 1, route).await.err();
    fail_seed(visit, url, miss);
}

pub(crate) async fn link(visit: &mut Visitor, url: WebUrl, level: u32) {
    let source = Arc::clone(&visit.source);
    let may_hop = |to: &WebUrl| admit(&source, to, to.site() == url.site());
    // The step already holds whatever went wrong.
    let _ = page(visit, &url, level, Route { may_hop: &may_hop, ..Route::open(fetch_kind(&source)) }).await;
}

/// Keeps the page at `url`, and queues its links unless it is on the last level.
pub(crate) async fn page(visit: &mut Visitor, url: &WebUrl, level: u32, route: Route<'_>) -> Result<(), Miss> {
    let landing = follow(visit, url, route).await?;
    let kind = match route.fetch_kind {
        FetchKind::SignedIn => SourceKind::Sso,
        FetchKind::Rendered => SourceKind::Rendered,
        _ => SourceKind::Web,
    };
    visit.keep(&landing.url, &landing.reply, kind).map_err(Miss::Excluded)?;
    let depth = visit.source.seed.depth;
    if level >= depth && visit.source.context.traced.is_none() {
        return Ok(());
    }
    let site = landing.url.site();
    for link in landing.reply.links.unpack() {
        let within_depth = if level < depth { Ok(()) } else { Err(Exclusion::Depth(depth)) };
        match admit(&visit.source, &link, link.site() == site).and(within_depth) {
            Ok(()) => visit.step.next.push(Entry::new(link, Role::Link { level: level + 1 })),
            Err(rule) => drop(visit.exclude(&link, rule)),
        }
    }
    Ok(())
}

/// Whether a URL other than the seed may be requested.
pub(crate) fn admit(source: &Source, url: &WebUrl, in_scope: bool) -> Result<(), Exclusion> {
    if !in_scope {
        Err(Exclusion::Scope)
    } else if names_an_asset(url.path()) {
        Err(Exclusion::Asset)
    } else if fetch_kind(source) == FetchKind::SignedIn && is_action(url) {
        Err(Exclusion::Action)
    } else if !source.filter.admits(url.as_str()) {
        Err(Exclusion::Glob)
    } else {
        Ok(())
    }
}

pub(crate) fn fetch_kind(source: &Source) -> FetchKind {
    if source.profile.is_signed_in {
        FetchKind::SignedIn
    } else if source.seed.render {
        FetchKind::Rendered
    } else {
        FetchKind::Anonymous
    }
}
