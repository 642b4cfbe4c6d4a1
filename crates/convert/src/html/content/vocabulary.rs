//! What the words in classes and ids say about an element.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    /// Furniture, whatever it holds.
    Furniture,
    /// Furniture if it is mostly links.
    Navigation,
    /// Furniture if it has many links, or links and no prose.
    Aside,
    /// Furniture if it has no prose.
    Control,
    /// Furniture around an article, if it is short. Elsewhere an author or a date may be the point.
    Trimming,
    /// Furniture around an article, if it is leafed through.
    Gallery,
}

const HINTS: [(Hint, &[&str]); 6] = [
    (
        Hint::Furniture,
        &[
            "advert",
            "advertisement",
            "breadcrumb",
            "breadcrumbs",
            "editsection",
            "footer",
            "modal",
            "navbar",
            "navfooter",
            "navheader",
            "newsletter",
            "noprint",
            "popup",
            "postprofile",
            "printfooter",
            "sharedaddy",
        ],
    ),
    (
        Hint::Navigation,
        &["categories", "header", "menu", "more", "nav", "navigation", "next", "prev", "previous", "toc"],
    ),
    (
        Hint::Aside,
        &[
            "breaking",
            "latest",
            "popular",
            "promo",
            "rail",
            "recent",
            "recirc",
            "recommendations",
            "recommended",
            "related",
            "relatedposts",
            "sidebar",
            "similar",
            "ticker",
            "trending",
            "upsells",
        ],
    ),
    (
        Hint::Control,
        &[
            "actions",
            "ad",
            "ads",
            "controls",
            "dropdown",
            "facet",
            "facets",
            "feedback",
            "filter",
            "filters",
            "follow",
            "jump",
            "jumpbox",
            "login",
            "pager",
            "pagination",
            "print",
            "rating",
            "reactions",
            "refinements",
            "share",
            "sharing",
            "signup",
            "skip",
            "social",
            "sort",
            "subscribe",
            "tags",
            "toolbar",
            "vote",
        ],
    ),
    (
        Hint::Trimming,
        &[
            "ad",
            "ads",
            "author",
            "authors",
            "bio",
            "byline",
            "credit",
            "date",
            "dateline",
            "meta",
            "metadata",
            "notices",
            "published",
            "share",
            "sharing",
            "signup",
            "social",
            "sponsored",
            "subscribe",
            "subscription",
            "timestamp",
        ],
    ),
    (Hint::Gallery, &["gallery", "slideshow"]),
];

/// The word as it is listed, with each thing that it may mean.
pub(super) fn hints(word: &str) -> impl Iterator<Item = (&'static str, Hint)> {
    HINTS
        .iter()
        .filter_map(|(hint, words)| Some((*words.iter().find(|known| known.eq_ignore_ascii_case(word))?, *hint)))
}
