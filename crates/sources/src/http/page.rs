//! Visits a web page: it is a document, and its links within scope are the next level.

use std::sync::Arc;

use pgtrawl_model::{
    DepthRule, Failure, FailureKind, FetchError, FetchKind, Reading, SourceKind, WebUrl, Wiki, names_an_asset,
};

use crate::engine::source::Source;
use crate::engine::step::{Descent, Entry, Exclusion, Lineage, Note, Role, Traits};
use crate::engine::visit::Visitor;
use crate::files::names_code;
use crate::http::follow::{Landing, Miss, Route, follow};
use crate::http::trail::{recall, trace};
use crate::scope::bounds::Bounds;
use crate::scope::facets::only_rearranges;
use crate::scope::tracking::{has_parameters, without_tracking};
use crate::scope::wiki::{self, WikiLink};
use crate::{EntryId, is_action, outage::judge};

/// A page with the bytes of its parent may be a section's index under a second name. With those of its grandparent
/// too, the server answers every path alike.
const MAX_REPEATS: u8 = 2;
/// Pages that are asked for to see whether they now say what a page that lost its links says.
const SAMPLE_LINKS: usize = 3;

/// A page that a command line, a list or a sitemap names. No robots tag or copy keeps it out.
pub(crate) async fn listed(visit: &mut Visitor, url: &WebUrl, route: Route<'_>) -> Result<(), Miss> {
    let (landing, is_denied) = match follow(visit, url, route).await {
        Err(Miss::Denied(Some(landing))) => (landing, true),
        landed => (landed?, false),
    };
    visit.step.landing = Some(landing.url.clone());
    if !is_denied {
        keep(visit, &landing, route.fetch_kind, Traits { is_listed: true, ..Traits::default() })?;
    }
    let source = Arc::clone(&visit.source);
    if source.seed.depth > 1 || visit.is_tracing() || counts_cut_links(visit) {
        // Where the seed itself says noindex, the tags tell no pages apart.
        let obeys_tags = !source.seed.pages.ignore_robots_tags && !reading(&landing).noindex;
        let bounds = Bounds::new(source.seed.pages.scope, url, &landing.url);
        let overlap = source.context.overlaps.join(&source.seed, &source.profile, &bounds, obeys_tags);
        descend(visit, url, &landing, &Descent::first(Arc::new(Lineage { bounds, obeys_tags, overlap }))).await;
    }
    if is_denied { Err(Miss::Denied(Some(landing))) } else { Ok(()) }
}

/// A page that another links to. The step holds whatever goes wrong.
pub(crate) async fn linked(visit: &mut Visitor, url: &WebUrl, descent: Descent) {
    let source = Arc::clone(&visit.source);
    let lineage = &descent.lineage;
    let may_hop = |to: &WebUrl| admit(&source, to, lineage.bounds.contains(to));
    let route = Route { may_hop: &may_hop, ..Route::open(fetch_kind(&source)) };
    let (landing, is_denied) = match follow(visit, url, route).await {
        Ok(landing) => (landing, false),
        Err(Miss::Denied(Some(landing))) => (landing, true),
        Err(_) => return,
    };
    let reading = reading(&landing);
    visit.step.text = Some((reading.text, reading.wording));
    let traits = Traits {
        noindex: reading.noindex && lineage.obeys_tags,
        is_index: is_wiki_index(&landing),
        is_under_seed: lineage.bounds.is_in_folder(&landing.url),
        ..Traits::default()
    };
    if is_denied || keep(visit, &landing, route.fetch_kind, traits).is_ok() {
        descend(visit, url, &landing, &descent).await;
    }
}

fn is_wiki_index(landing: &Landing) -> bool {
    reading(landing).wiki.is_some_and(|wiki| wiki::classify(wiki, &landing.url) == WikiLink::Index)
}

/// The links of a line that names a single page were never asked for, and so are not cut off.
fn counts_cut_links(visit: &Visitor) -> bool {
    let seed = &visit.source.seed;
    visit.source.context.notes_omissions && (seed.depth > 1 || seed.depth_rule == DepthRule::Stated)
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
    let Reading { own_text, chars, flaw, canonical, markdown_copy, .. } = reading(landing);
    visit.step.traits = Some(Traits {
        may_merge: !visit.source.seed.pages.keep_duplicates,
        own_text: flaw.is_none().then_some(*own_text),
        chars: *chars,
        canonical: canonical.clone(),
        markdown_copy: markdown_copy.clone(),
        ..traits
    });
    Ok(())
}

/// Queues the links of the page that `start` led to by `descent`, unless a rule ends the crawl there.
pub(crate) async fn descend(visit: &mut Visitor, start: &WebUrl, landing: &Landing, descent: &Descent) {
    let source = Arc::clone(&visit.source);
    let reading = reading(landing);
    let lineage = &descent.lineage;
    let is_repeat = reading.chars > 0 && reading.text == descent.parent_text && !source.seed.pages.keep_duplicates;
    let below = descent.below(reading.text, reading.wording, if is_repeat { descent.repeats + 1 } else { 0 });
    let end = end_of_crawl(&source, landing, descent, &below);
    if end.is_some() && !visit.is_watched() {
        return;
    }
    let is_counted = counts_cut_links(visit);
    for (place, link) in links_to_weigh(visit, landing, lineage) {
        let link = address(visit, link, reading.wiki, lineage);
        let is_facet = !source.seed.pages.ignore_robots_tags
            && link.query().is_some()
            && (lineage.obeys_tags && reading.filter_links.binary_search(&place).is_ok()
                || only_rearranges(&landing.url, &link));
        let rule = admit_link(&source, &link, reading.wiki, lineage).err();
        match rule.or(is_facet.then_some(Exclusion::Facet)).or_else(|| end.clone()) {
            None => visit.step.next.push(Entry::new(link, Role::Link(below.clone()))),
            // Most pages link to other sites, and nobody expects those in the corpus.
            Some(rule) if rule == Exclusion::Scope || !is_counted => visit.note(&link, || Note::Excluded(rule)),
            Some(rule) => visit.leave_out(link.as_str(), &rule),
        }
    }
    if end.is_some() {
        return;
    }
    if reading.has_more_links {
        let reason = "it has more links than are read (200,000, or 32 MiB of them); list its pages in a sitemap";
        visit.step.shortfalls.push(Failure::of(
            landing.url.as_str(),
            &FetchError::new(FailureKind::TooLarge, reason),
            false,
        ));
    }
    if visit.step.next.len() <= 1 && is_revised(visit) {
        Box::pin(sample_links(visit, start, lineage)).await;
    }
}

/// Most links of a page lead where the walk has been. They are passed over, unless something else needs them, or a rule might
/// give them another address.
fn links_to_weigh(visit: &Visitor, landing: &Landing, lineage: &Lineage) -> Vec<(u32, WebUrl)> {
    let is_shared = lineage.overlap.is_some_and(|number| visit.source.context.overlaps.is_shared(number));
    let needs_all = is_shared || visit.is_tracing() || is_revised(visit) || reading(landing).wiki.is_some();
    let admitted = visit.source.admitted();
    landing.reply.links.unpack_where(|link| needs_all || has_parameters(link) || !admitted.contains(EntryId::of(link)))
}

fn is_revised(visit: &Visitor) -> bool {
    visit.step.pairs.iter().any(|pair| pair.is_revised())
}

/// The rule by which no link of this page is followed, if there is one.
fn end_of_crawl(source: &Source, landing: &Landing, descent: &Descent, below: &Descent) -> Option<Exclusion> {
    let reading = reading(landing);
    let has_own_text = || reading.wording != 0 && !descent.wordings.contains(&reading.wording);
    // A listed page's `nofollow` is not obeyed, since the operator asked for its links.
    let is_linked = descent.level > 1;
    if below.repeats >= MAX_REPEATS {
        Some(Exclusion::Repeats)
    } else if is_linked && reading.nofollow && descent.lineage.obeys_tags && !is_wiki_index(landing) {
        Some(Exclusion::Nofollow)
    } else if descent.level < source.seed.depth {
        None
    } else if source.seed.depth_rule == DepthRule::Open {
        (!has_own_text()).then_some(Exclusion::NoOwnText)
    } else {
        Some(Exclusion::Depth(source.seed.depth))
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
/// that last night's version linked to are looked at. They become no documents by that.
async fn sample_links(visit: &mut Visitor, start: &WebUrl, lineage: &Lineage) {
    let source = Arc::clone(&visit.source);
    let may_hop = |to: &WebUrl| admit(&source, to, lineage.bounds.contains(to));
    let route = Route { may_hop: &may_hop, ..Route::open(fetch_kind(&source)) };
    let Some((url, earlier)) = recall(visit, start, route.fetch_kind).await else { return };
    let rules = &source.seed.pages;
    let wiki = earlier.reading.as_ref().and_then(|reading| reading.wiki);
    let links =
        earlier.links.unpack().into_iter().map(|link| without_tracking(link, !rules.keep_params, &rules.drop_params));
    let is_lost = |link: &WebUrl| *link != url && visit.step.next.iter().all(|next| next.url() != link.as_str());
    let lost: Vec<WebUrl> = links
        .filter(|link| is_lost(link) && admit_link(&source, link, wiki, lineage).is_ok())
        .take(SAMPLE_LINKS)
        .collect();
    let notes = visit.step.notes.len();
    let clocks = visit.step.clocks.len();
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
    } else if names_an_asset(url.path()) && !names_code(url.path()) {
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
