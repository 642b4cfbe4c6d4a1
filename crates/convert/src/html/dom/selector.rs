//! CSS selectors, which Servo's crate parses and matches. The rest of this file shows it the tree.

use std::fmt;

use cssparser::ToCss;
use precomputed_hash::PrecomputedHash;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::context::{MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches};
use selectors::matching::{ElementSelectorFlags, MatchingContext, matches_selector_list};
use selectors::parser::{NonTSPseudoClass, ParseRelative, PseudoElement, SelectorParseErrorKind};
use selectors::{Element, OpaqueElement, SelectorImpl, SelectorList};

use super::tree::Node;

/// A selector that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{selector:?} is no CSS selector that can be used: {cause}; write one such as \"main .text, #intro\"")]
pub struct SelectorError {
    selector: String,
    cause: String,
}

/// Checks a value of `select` or `remove`.
pub fn validate_selector(css: &str) -> Result<(), SelectorError> {
    parse(css).map(drop)
}

/// The outermost elements that any of the selectors matches, in document order.
pub(crate) fn matches<'a>(page: Node<'a>, selectors: &[String]) -> Result<Vec<Node<'a>>, SelectorError> {
    let lists = selectors.iter().map(|css| parse(css)).collect::<Result<Vec<_>, _>>()?;
    let mut caches = SelectorCaches::default();
    let mut context = MatchingContext::new(
        MatchingMode::Normal,
        None,
        &mut caches,
        QuirksMode::NoQuirks,
        NeedsSelectorFlags::No,
        MatchingForInvalidation::No,
    );
    let mut found = Vec::new();
    page.walk(|node| {
        let is_match = node.is_element() && lists.iter().any(|list| matches_selector_list(list, node, &mut context));
        found.extend(is_match.then_some(node));
        !is_match && !lists.is_empty()
    });
    Ok(found)
}

fn parse(css: &str) -> Result<SelectorList<Dialect>, SelectorError> {
    use SelectorParseErrorKind::*;
    use cssparser::ParseErrorKind::Custom;
    let mut input = cssparser::Parser::new(css);
    SelectorList::parse(&Dialect, &mut input, ParseRelative::No).map_err(|error| {
        let cause = match error.kind {
            Custom(UnsupportedPseudoClassOrElement) => "only pseudo-classes that tell of the page's structure work",
            Custom(EmptySelector) => "a name, a class or an id is missing",
            Custom(DanglingCombinator) => "nothing follows a combinator",
            _ => "its syntax is wrong",
        };
        SelectorError { selector: css.to_owned(), cause: cause.to_owned() }
    })
}

#[derive(Clone, Debug)]
pub(crate) struct Dialect;

impl SelectorImpl for Dialect {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = Unsupported;
    type PseudoElement = Unsupported;
}

impl selectors::Parser<'_> for Dialect {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_is_and_where(&self) -> bool {
        true
    }
    fn parse_has(&self) -> bool {
        true
    }
    fn parse_nth_child_of(&self) -> bool {
        true
    }
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Name(String);

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, out)
    }
}

/// Only a Bloom filter would read it, and there is none.
impl PrecomputedHash for Name {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

/// Such as `:hover` and `::before`, which mean nothing without a browser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Unsupported {}

impl ToCss for Unsupported {
    fn to_css<W: fmt::Write>(&self, _: &mut W) -> fmt::Result {
        match *self {}
    }
}

impl NonTSPseudoClass for Unsupported {
    fn is_active_or_hover(&self) -> bool {
        match *self {}
    }
    fn is_user_action_state(&self) -> bool {
        match *self {}
    }
}

impl PseudoElement for Unsupported {}

#[rustfmt::skip]
impl Element for Node<'_> {
    type Impl = Dialect;

    fn opaque(&self) -> OpaqueElement { OpaqueElement::new(self.identity()) }
    fn parent_element(&self) -> Option<Self> { self.parent().filter(|parent| parent.is_element()) }
    fn prev_sibling_element(&self) -> Option<Self> { self.preceding_siblings().find(|node| node.is_element()) }
    fn next_sibling_element(&self) -> Option<Self> { self.following_siblings().find(|node| node.is_element()) }
    fn first_element_child(&self) -> Option<Self> { self.elements().next() }
    fn has_local_name(&self, name: &Name) -> bool { self.name() == name.0 }
    fn has_namespace(&self, namespace: &Name) -> bool { namespace.0.is_empty() }
    fn is_same_type(&self, other: &Self) -> bool { self.name() == other.name() }
    fn is_link(&self) -> bool { self.name() == "a" && self.has("href") }
    fn is_empty(&self) -> bool { self.children().next().is_none() }
    fn is_root(&self) -> bool { self.parent_element().is_none() }
    fn is_html_element_in_html_document(&self) -> bool { true }

    fn has_id(&self, id: &Name, case: CaseSensitivity) -> bool {
        self.attribute("id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, class: &Name, case: CaseSensitivity) -> bool {
        self.classes().any(|own| case.eq(own.as_bytes(), class.0.as_bytes()))
    }

    fn attr_matches(&self, _: &NamespaceConstraint<&Name>, key: &Name, test: &AttrSelectorOperation<&Name>) -> bool {
        self.attribute(&key.0).is_some_and(|value| test.eval_str(value))
    }

    fn match_non_ts_pseudo_class(&self, class: &Unsupported, _: &mut MatchingContext<Dialect>) -> bool { match *class {} }
    fn match_pseudo_element(&self, element: &Unsupported, _: &mut MatchingContext<Dialect>) -> bool { match *element {} }
    fn parent_node_is_shadow_root(&self) -> bool { false }
    fn containing_shadow_host(&self) -> Option<Self> { None }
    fn is_pseudo_element(&self) -> bool { false }
    fn is_html_slot_element(&self) -> bool { false }
    fn has_custom_state(&self, _: &Name) -> bool { false }
    fn imported_part(&self, _: &Name) -> Option<Name> { None }
    fn is_part(&self, _: &Name) -> bool { false }
    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool { false }
    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}
}
