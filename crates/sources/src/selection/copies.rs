//! Finds the web pages that are copies of another. Pages whose labels differ never are, since their readers differ.

use std::collections::{BTreeMap, HashSet};

use pgtrawl_model::{Document, Media};

use super::place_of;
use crate::reading::prose_pieces;
use crate::{Bodies, Traits};

/// Shorter pages with one text may still differ in what matters, such as a picture or a form.
const MIN_OWN_CHARS: u32 = 200;

/// The place of each copy among `documents`, which are sorted by URL, with that of the document which stands for it.
pub(super) async fn find<B: Bodies>(
    documents: &[Document],
    traits: &[Traits],
    is_document: impl Fn(usize) -> bool,
    bodies: &mut B,
) -> Result<Vec<(usize, usize)>, B::Error> {
    let may_merge = |at: &usize| traits[*at].may_merge && is_document(*at);
    let partner = |at: usize, url: &str| {
        place_of(documents, url)
            .filter(may_merge)
            .filter(|other| *other != at && documents[*other].labels == documents[at].labels)
    };
    let mut groups = Groups::new(documents.len());
    groups.join_equal(|at| may_merge(&at).then(|| (&documents[at].body.sha256, &documents[at].labels)));
    groups.join_equal(|at| {
        let Traits { own_text, chars, canonical, .. } = &traits[at];
        // Short pages are one only if they also name the same canonical page.
        let evidence = if *chars >= MIN_OWN_CHARS { None } else { Some(canonical.as_ref()?) };
        may_merge(&at).then_some(((*own_text)?, evidence, &documents[at].labels))
    });
    let mut maybe_parts = BTreeMap::<usize, Vec<usize>>::new();
    for at in (0..documents.len()).filter(may_merge) {
        let Document { url, content_type, .. } = &documents[at];
        let Traits { own_text, chars, canonical, markdown_copy, .. } = &traits[at];
        match canonical.as_ref().and_then(|named| partner(at, named.as_str())) {
            Some(named) if own_text.is_some() && *own_text == traits[named].own_text => groups.prefer(named, at),
            Some(named) if own_text.is_some() && *chars <= traits[named].chars.saturating_add(MIN_OWN_CHARS) => {
                maybe_parts.entry(named).or_default().push(at);
            }
            _ => {}
        }
        if let Some(copy) = markdown_copy.as_ref().and_then(|copy| partner(at, copy.as_str())) {
            groups.derive(copy, at);
        }
        let is_page = |page: &usize| Media::of(&documents[*page].content_type) == Media::Html;
        if let Some(page) = pages_made_from(url).iter().filter_map(|page| partner(at, page)).find(is_page)
            && Media::of(content_type) == Media::Text
        {
            groups.derive(at, page);
        }
    }
    for (whole, parts) in maybe_parts {
        let pieces: HashSet<(u64, u32)> = prose_of(&documents[whole], bodies).await?.into_iter().collect();
        for part in parts {
            let own = prose_of(&documents[part], bodies).await?;
            if !own.is_empty() && own.iter().all(|piece| pieces.contains(piece)) {
                groups.derive(part, whole);
            }
        }
    }

    let rank = |at: usize, groups: &Groups| {
        let Traits { is_listed, is_under_seed, .. } = traits[at];
        (groups.is_derived[at], !is_listed, !is_under_seed, !groups.is_canonical[at], documents[at].url.len(), at)
    };
    let mut survivors: Vec<usize> = (0..documents.len()).collect();
    for at in 0..documents.len() {
        let survivor = &mut survivors[groups.root(at)];
        *survivor = std::cmp::min_by_key(*survivor, at, |at| rank(*at, &groups));
    }
    let pairs = (0..documents.len()).map(|at| (at, survivors[groups.root(at)]));
    Ok(pairs.filter(|(at, survivor)| at != survivor && !traits[*at].is_listed).collect())
}

async fn prose_of<B: Bodies>(document: &Document, bodies: &mut B) -> Result<Vec<(u64, u32)>, B::Error> {
    Ok(prose_pieces(&document.content_type, &bodies.body(document.body).await?))
}

/// Where a generator puts the page that it makes of this source: `_sources/a.rst.txt` and `a.md` give `a.html` or `a/`.
fn pages_made_from(url: &str) -> Vec<String> {
    let stem = match (url.split_once("/_sources/"), url.strip_suffix(".md")) {
        (Some((root, source)), _) => {
            let name = source.trim_end_matches(".txt");
            format!(
                "{root}/{}",
                [".rst", ".md", ".ipynb"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
            )
        }
        (None, Some(stem)) => stem.trim_end_matches(".html").to_owned(),
        (None, None) => return Vec::new(),
    };
    let folder = stem.strip_suffix("index").filter(|folder| folder.ends_with('/')).map(str::to_owned);
    [format!("{stem}.html"), format!("{stem}/"), format!("{stem}/index.html"), stem].into_iter().chain(folder).collect()
}

/// Disjoint sets of documents.
struct Groups {
    parents: Vec<usize>,
    /// A copy names it as the canonical one.
    is_canonical: Vec<bool>,
    /// It is a part or the source of another, and so cannot stand for that.
    is_derived: Vec<bool>,
}

impl Groups {
    fn new(count: usize) -> Self {
        Self { parents: (0..count).collect(), is_canonical: vec![false; count], is_derived: vec![false; count] }
    }

    fn root(&mut self, mut at: usize) -> usize {
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    /// Joins the pages that have the same key. Sorting their places takes a tenth of the memory that a map of keys would.
    fn join_equal<K: Ord>(&mut self, key: impl Fn(usize) -> Option<K>) {
        let mut places: Vec<usize> = (0..self.is_derived.len()).filter(|at| key(*at).is_some()).collect();
        places.sort_unstable_by_key(|at| key(*at));
        for equal in places.chunk_by(|one, other| key(*one) == key(*other)) {
            equal[1..].iter().for_each(|copy| self.join(*copy, equal[0]));
        }
    }

    fn join(&mut self, one: usize, other: usize) {
        let roots = [self.root(one), self.root(other)];
        self.parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
    }

    fn prefer(&mut self, canonical: usize, copy: usize) {
        self.is_canonical[canonical] = true;
        self.join(canonical, copy);
    }

    fn derive(&mut self, derived: usize, whole: usize) {
        self.is_derived[derived] = true;
        self.join(derived, whole);
    }
}
