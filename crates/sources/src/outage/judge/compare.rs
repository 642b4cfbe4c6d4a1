//! Holds a page against last night's.

use std::sync::Arc;

use pgtrawl_model::{Earlier, Flaw, Media, Reply, WebUrl};

use crate::http::trail::{End, Trail};
use crate::outage::review::{MIN_OWN_CHARS, Sighting, Suspects, Version};

pub(super) struct Comparison<'a> {
    pub(super) trail: &'a Trail,
    /// The hop from which tonight differs.
    pub(super) from: usize,
    /// What the trail ends in.
    pub(super) reply: Option<&'a Reply>,
    /// Last night's document, if it differs from tonight's answer.
    pub(super) earlier: Option<(&'a WebUrl, &'a Reply)>,
}

impl<'a> Comparison<'a> {
    /// The page's URL and what speaks against it, if anything does. The review gets a sighting of it.
    pub(super) fn evidence(
        &self,
        suspects: &Suspects,
        is_page: bool,
        sightings: &mut Vec<Arc<Sighting>>,
    ) -> Option<(&'a WebUrl, String)> {
        let (first, answer) = self.trail.hops.get(self.from)?;
        let (url, tonight) = (self.earlier.map_or(first, |(url, _)| url), self.reply.and_then(Version::of));
        if self.trail.hops.iter().all(|(_, answer)| answer.earlier == Earlier::Same) {
            let url = self.trail.landing()?.0;
            sightings.extend(tonight.filter(|_| is_page).map(|version| Sighting::unchanged(url, version)));
            return None;
        }
        let detour = self.detour();
        let has_moved = detour.is_none() && answer.reply.as_ref().is_some_and(|reply| reply.location.is_some());
        if has_moved {
            return None;
        }
        let evidence = self.out_of_scope(detour).or_else(|| {
            let by_review = || suspects.evidence(url, tonight.as_ref(), detour);
            is_page.then(|| self.lost_content().or_else(by_review)).flatten()
        });
        // Even a page that is suspect alone counts towards a group, which also catches pages that were never good.
        if is_page {
            sightings.push(Sighting::changed(
                url,
                self.earlier.and_then(|(_, reply)| Version::of(reply)),
                tonight,
                detour,
            ));
        }
        Some((url, evidence?))
    }

    /// Where the page's redirects end, if one of them is temporary.
    fn detour(&self) -> Option<&'a WebUrl> {
        let redirects = self.trail.hops[self.from..].iter().filter_map(|(_, answer)| answer.reply.as_ref());
        let mut redirects = redirects.filter(|reply| reply.location.is_some());
        let is_temporary = redirects.clone().any(|reply| !matches!(reply.status, 301 | 308));
        redirects.next_back()?.location.as_ref().filter(|_| is_temporary)
    }

    fn out_of_scope(&self, detour: Option<&WebUrl>) -> Option<String> {
        let (to, (url, _)) = (detour?, self.earlier?);
        let is_out = matches!(self.trail.end, End::Excluded(..)) || to.site() != url.site();
        is_out.then(|| format!("it now redirects temporarily out of scope, to {}", to.without_query()))
    }

    fn lost_content(&self) -> Option<String> {
        let (tonight, (_, earlier)) = (self.reply?, self.earlier?);
        if Media::of(&earlier.content_type).is_document() && !Media::of(&tonight.content_type).is_document() {
            return Some(format!("it was a document, and is now {}", tonight.content_type));
        }
        let (now, before) = (tonight.reading.as_ref()?, earlier.reading.as_ref()?);
        let was_file = matches!(Media::of(&earlier.content_type), Media::Pdf | Media::Office);
        let evidence = match now.flaw {
            _ if now.flaw.is_some() && now.flaw == before.flaw => return None,
            Some(Flaw::Textless) => "it had text, and now has none or only asks for JavaScript",
            Some(Flaw::CutShort) => "the PDF was whole, and is now cut short",
            None if was_file && Media::of(&tonight.content_type) == Media::Html && now.chars < MIN_OWN_CHARS => {
                "it was a file, and is now a short web page"
            }
            _ => return None,
        };
        Some(evidence.to_owned())
    }
}
