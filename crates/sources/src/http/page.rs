//! Visits a web page: it is a document, and its links within scope are the next level.

use std::sync::Arc;

use pgtrawl_model::{Failure, FailureKind, FetchError, FetchKind, Reading, SourceKind, WebUrl, Wiki, names_an_asset};

use crate::engine::source::Source;
use crate::engine::step::{Descent, Entry, Exclusion, Lineage, Note, Role, Traits};
use crate::engine::visit::Visitor;
use crate::http::follow::{Landing, Miss, Route, follow};
use crate::http::trail::{recall, trace};
use crate::scope::bounds::Bounds;
use crate::scope::tracking::without_tracking;
use crate::scope::wiki::{self, WikiLink};
use crate::{is_action, outage::judge};

/// A page with the bytes of its parent may be a section's index under a second name. With those of its grandparent
/// too, the server answers every path alike.
const MAX_REPEATS: u8 = 2;
/// Pages that are asked for to see whether they now say what a page that lost its links says.
const WITNESSES: usize = 3;

/// A page that a command line, a list or a sitemap names. No robots tag or copy keeps it out.
pub(crate) async fn listed(visit: &mut Visitor, url: &WebUrl, route: Route<'_>) -> Result<(), Miss> {
    let landing = follow(visit, url, route).await?;
    keep(visit, &landing, route.fetch_kind, Traits { is_listed: true, ..Traits::default() })?;
    let rules = &visit.source.seed.pages;
    // Where the seed itself says noindex, the tags tell no pages apart.
    let obeys_tags = !rules.ignore_robots_tags && !reading(&landing).noindex;
    let bounds = Bounds::new(rules.scope, url, &landing.url);
    let overlap = visit.source.context.overlaps.join(&visit.source.seed, &visit.source.profile, &bounds, obeys_tags);
    let lineage = Arc::new(Lineage { bounds, obeys_tags, overlap });
    descend(visit, url, &landing, Descent { level: 1, lineage, parent_text: reading(&landing).text, repeats: 0 }).await;
    Ok(())
}

/// A page that another links to. The step holds whatever goes wrong.
pub(crate) async fn linked(visit: &mut Visitor, url: &WebUrl, descent: Descent) {
    let (source, lineage) = (Arc::clone(&visit.source), Arc::clone(&descent.lineage));
    let may_hop = |to: &WebUrl| admit(&source, to, lineage.bounds.contains(to));
    let route = Route { may_hop: &may_hop, ..Route::open(fetch_kind(&source)) };
    let Ok(landing) = follow(visit, url, route).await else { return };
    let reading = reading(&landing);
    visit.step.text = Some(reading.text);
    let is_index = reading.wiki.is_some_and(|wiki| wiki::classify(wiki, &landing.url) == WikiLink::Index);
    let noindex = match reading.wiki {
        _ if !(reading.noindex && lineage.obeys_tags) => None,
        Some(Wiki::DokuWiki) => Some("it says noindex, as DokuWiki's pages do for some days after each edit"),
        _ => Some("it says noindex"),
    };
    if keep(visit, &landing, route.fetch_kind, Traits { noindex, is_index, ..Traits::default() }).is_err() {
        return;
    }
    let is_repeat = reading.chars > 0 && reading.text == descent.parent_text && !source.seed.pages.keep_duplicates;
    let repeats = if is_repeat { descent.repeats + 1 } else { 0 };
    let closed = if repeats >= MAX_REPEATS {
        Some(Exclusion::Repeats)
    } else {
        (reading.nofollow && lineage.obeys_tags && !is_index).then_some(Exclusion::Nofollow)
    };
    match closed {
        Some(rule) if visit.is_tracing() => {
            landing.reply.links.unpack().iter().for_each(|link| drop(visit.exclude(link, rule.clone())))
        }
        Some(_) => {}
        None => descend(visit, url, &landing, Descent { parent_text: reading.text, repeats, ..descent }).await,
    }
}

pub(crate) fn reading(landing: &Landing) -> &Reading {
    static NONE: std::sync::LazyLock<Reading> = std::sync::LazyLock::new(Reading::default);
    landing.reply.reading.as_ref().unwrap_or(&NONE)
}

pub(crate) fn keep(visit: &mut Visitor, landing: &Landing, fetch_kind: FetchKind, traits: Traits) -> Result<(), Miss> {
    let kind = match fetch_kind {
        FetchKind::SignedIn => SourceKind::Sso,
        FetchKind::Rendered => SourceKind::Rendered,
        _ => SourceKind::Web,
    };
    visit.keep(&landing.url, &landing.reply, kind).map_err(Miss::Excluded)?;
    let Reading { text, flaw, canonical, .. } = reading(landing);
    let may_merge = !visit.source.seed.pages.keep_duplicates;
    visit.step.traits =
        Some(Traits { may_merge, text: flaw.is_none().then_some(*text), canonical: canonical.clone(), ..traits });
    Ok(())
}

/// Queues the links of the page that `start` led to, unless it is on the last level.
pub(crate) async fn descend(visit: &mut Visitor, start: &WebUrl, landing: &Landing, descent: Descent) {
    let source = Arc::clone(&visit.source);
    let (depth, wiki) = (source.seed.depth, reading(landing).wiki);
    if descent.level >= depth && !visit.is_tracing() {
        return;
    }
    for link in landing.reply.links.unpack() {
        let link = address(visit, link, wiki, &descent.lineage);
        let within_depth = if descent.level < depth { Ok(()) } else { Err(Exclusion::Depth(depth)) };
        match admit_link(&source, &link, wiki, &descent.lineage).and(within_depth) {
            Ok(()) => visit
                .step
                .next
                .push(Entry::new(link, Role::Link(Descent { level: descent.level + 1, ..descent.clone() }))),
            Err(rule) => drop(visit.exclude(&link, rule)),
        }
    }
    if descent.level < depth && reading(landing).has_more_links {
        let reason = "it has more links than are read (200,000, or 32 MiB of them); list its pages in a sitemap";
        visit.step.shortfalls.push(Failure::of(
            landing.url.as_str(),
            &FetchError::new(FailureKind::TooLarge, reason),
            false,
        ));
    }
    let has_lost_links =
        visit.step.next.len() <= 1 && visit.step.sightings.iter().any(|sighting| sighting.is_revised());
    if descent.level < depth && has_lost_links {
        Box::pin(call_witnesses(visit, start, &descent.lineage)).await;
    }
}

/// The address under which a link is followed.
fn address(visit: &mut Visitor, link: WebUrl, wiki: Option<Wiki>, lineage: &Lineage) -> WebUrl {
    let written = visit.is_tracing().then(|| link.clone());
    let rules = &visit.source.seed.pages;
    let mut link = without_tracking(link, !rules.keep_params, &rules.drop_params);
    if wiki.is_some_and(|wiki| wiki::classify(wiki, &link) == WikiLink::Index) && lineage.bounds.contains(&link) {
        visit.step.rests_on_root = true;
        link = wiki::index_address(&link, &lineage.bounds.root).unwrap_or(link);
    }
    if let Some(written) = written.filter(|written| *written != link) {
        visit.note(&written, || Note::Excluded(Exclusion::Rewritten(link.clone())));
    }
    link
}

/// A notice without links ends a crawl before the review can see that other pages give it too. So a few of the pages
/// that last night's version linked to are sighted. They become no documents by that.
async fn call_witnesses(visit: &mut Visitor, start: &WebUrl, lineage: &Lineage) {
    let source = Arc::clone(&visit.source);
    let may_hop = |to: &WebUrl| admit(&source, to, lineage.bounds.contains(to));
    let route = Route { may_hop: &may_hop, ..Route::open(fetch_kind(&source)) };
    let Some((url, earlier)) = recall(visit, start, route.fetch_kind).await else { return };
    let (rules, wiki) = (&source.seed.pages, earlier.reading.as_ref().and_then(|reading| reading.wiki));
    let links =
        earlier.links.unpack().into_iter().map(|link| without_tracking(link, !rules.keep_params, &rules.drop_params));
    let is_lost = |link: &WebUrl| *link != url && visit.step.next.iter().all(|next| next.url() != link.as_str());
    let lost: Vec<WebUrl> = links
        .filter(|link| is_lost(link) && admit_link(&source, link, wiki, lineage).is_ok())
        .take(WITNESSES)
        .collect();
    let (notes, clocks) = (visit.step.notes.len(), visit.step.clocks.len());
    for link in lost.iter().filter(|_| lost.len() > 1) {
        let trail = trace(visit, link, &route).await;
        judge::tonight(visit, &trail, route.fetch_kind, true).await;
    }
    visit.step.notes.truncate(notes);
    visit.step.clocks.truncate(clocks);
}

fn admit_link(source: &Source, link: &WebUrl, wiki: Option<Wiki>, lineage: &Lineage) -> Result<(), Exclusion> {
    admit(source, link, lineage.bounds.contains(link))?;
    let is_tool = wiki.is_some_and(|wiki| wiki::classify(wiki, link) == WikiLink::Tool);
    if is_tool { Err(Exclusion::WikiTool) } else { Ok(()) }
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
