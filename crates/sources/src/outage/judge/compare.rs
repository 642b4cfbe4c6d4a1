//! Holds a page against last night's.

use std::sync::Arc;

use pgtrawl_model::{Earlier, Flaw, Media, Reply, WebUrl};

use crate::files::unescape;
use crate::http::trail::{End, Trail};
use crate::outage::evidence::Evidence;
use crate::outage::review::{MIN_OWN_CHARS, PagePair, Suspects, Version};
use crate::scope::bounds::Bounds;

pub(super) struct Comparison<'a> {
    pub(super) trail: &'a Trail,
    /// The hop from which tonight differs.
    pub(super) from: usize,
    /// What the trail ends in.
    pub(super) reply: Option<&'a Reply>,
    /// Last night's document, if it differs from tonight's answer.
    pub(super) earlier: Option<(&'a WebUrl, &'a Reply)>,
    /// For a labelled seed's first page, what its labels covered last night. They go where the page leads.
    pub(super) claim: Option<Bounds>,
}

/// Where a page's new redirects end.
#[derive(Clone, Copy)]
struct Redirect<'a> {
    to: &'a WebUrl,
    is_temporary: bool,
}

impl<'a> Comparison<'a> {
    /// The page's URL and what speaks against it, if anything does. The review gets both nights of it.
    pub(super) fn evidence(
        &self,
        suspects: &Suspects,
        is_page: bool,
        pairs: &mut Vec<Arc<PagePair>>,
    ) -> Option<(&'a WebUrl, Evidence)> {
        let first = &self.trail.hops.get(self.from)?.0;
        let url = self.earlier.map_or(first, |(url, _)| url);
        let tonight = self.reply.and_then(Version::of);
        if self.trail.hops.iter().all(|(_, answer)| answer.earlier == Earlier::Same) {
            let url = self.trail.landing()?.0;
            pairs.extend(tonight.filter(|_| is_page).map(|version| PagePair::unchanged(url, version)));
            return None;
        }
        let redirect = self.redirect();
        let destination = redirect.map(|redirect| redirect.destination(url));
        // A page that has moved for good is another page, and is judged only by how many went the same way.
        let has_moved = redirect.is_some_and(|redirect| !redirect.is_temporary);
        if has_moved && self.earlier.is_none() {
            return None;
        }
        let tonight = tonight.filter(|_| !has_moved);
        let evidence = self.out_of_scope(redirect).or_else(|| {
            let alone = self.lost_content().filter(|_| !has_moved);
            alone.or_else(|| suspects.evidence(url, tonight.as_ref(), destination)).filter(|_| is_page)
        });
        // Even a page that is suspect alone counts towards a group, which also catches pages that were never good.
        if let Some(earlier) = self.earlier.and_then(|(_, reply)| Version::of(reply)).filter(|_| is_page) {
            pairs.push(PagePair::changed(url, earlier, tonight, destination));
        }
        Some((url, evidence?))
    }

    fn redirect(&self) -> Option<Redirect<'a>> {
        let redirects = self.trail.hops[self.from..].iter().filter_map(|(_, answer)| answer.reply.as_ref());
        let mut redirects = redirects.filter(|reply| reply.location.is_some());
        let is_temporary = redirects.clone().any(|reply| matches!(reply.status, 302 | 303 | 307));
        Some(Redirect { to: redirects.next_back()?.location.as_ref()?, is_temporary })
    }

    fn out_of_scope(&self, redirect: Option<Redirect<'_>>) -> Option<Evidence> {
        let to = redirect.filter(|redirect| redirect.is_temporary)?.to;
        let is_out = to.site() != self.earlier?.0.site()
            || matches!(self.trail.end, End::Excluded(..))
            || self.claim.as_ref().is_some_and(|claim| !claim.is_in_folder(to));
        is_out.then(|| Evidence::RedirectOutOfScope(to.without_query().to_owned()))
    }

    fn lost_content(&self) -> Option<Evidence> {
        let tonight = self.reply?;
        let (_, earlier) = self.earlier?;
        if Media::of(&earlier.content_type).is_document() && !Media::of(&tonight.content_type).is_document() {
            return Some(Evidence::NoLongerDocument(tonight.content_type.clone()));
        }
        let now = tonight.reading.as_ref()?;
        let before = earlier.reading.as_ref()?;
        let was_file = matches!(Media::of(&earlier.content_type), Media::Pdf | Media::Office);
        match now.flaw {
            Some(_) if now.flaw == before.flaw => None,
            Some(Flaw::Textless) => Some(Evidence::LostItsText),
            Some(Flaw::CutShort) => Some(Evidence::FileCutShort),
            None if was_file && Media::of(&tonight.content_type) == Media::Html && now.chars < MIN_OWN_CHARS => {
                Some(Evidence::FileBecamePage)
            }
            None if now.is_cut && !before.is_cut && now.chars < before.chars => Some(Evidence::PageCutShort),
            _ => None,
        }
    }
}

impl<'a> Redirect<'a> {
    /// A notice's query often says where the visitor came from. That of a page which has moved names the page.
    fn destination(self, from: &WebUrl) -> &'a str {
        let way_back = from.path().trim_matches('/');
        let is_way_back =
            |query: &str| !way_back.is_empty() && unescape(query).contains(&format!("/{}", unescape(way_back)));
        if self.is_temporary || self.to.query().is_some_and(is_way_back) {
            self.to.without_query()
        } else {
            self.to.as_str()
        }
    }
}
