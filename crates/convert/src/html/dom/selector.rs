//! The elements that `select` and `remove` match. Each gets a mark, an attribute that no page can write.

use std::collections::HashSet;

use ego_tree::NodeId;
use scraper::{Html, Selector};

use super::tree::Node;
use crate::text::Selectors;

pub(crate) const SELECTED: &str = " selected";
pub(crate) const REMOVED: &str = " removed";

/// A selector that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is no CSS selector that can be used: its syntax is wrong, or it needs a browser, as :hover does; \
     write one such as \"main .text, #intro\""
)]
pub struct SelectorError(String);

/// Checks a value of `select` or `remove`.
pub fn validate_selector(css: &str) -> Result<(), SelectorError> {
    parse(css).map(drop)
}

pub(crate) struct Marks([(&'static str, HashSet<NodeId>); 2]);

impl Marks {
    pub(crate) fn new(page: &Html, selectors: &Selectors) -> Result<Self, SelectorError> {
        let matches = |list: &[String]| {
            let mut ids = HashSet::new();
            for css in list {
                ids.extend(page.select(&parse(css)?).map(|element| element.id()));
            }
            Ok(ids)
        };
        Ok(Self([(SELECTED, matches(&selectors.select)?), (REMOVED, matches(&selectors.remove)?)]))
    }

    pub(crate) fn of(&self, id: NodeId) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter(move |(_, ids)| ids.contains(&id)).map(|(mark, _)| *mark)
    }
}

/// The outermost elements that have the mark, in document order.
pub(crate) fn marked<'a>(page: Node<'a>, mark: &str) -> Vec<Node<'a>> {
    let mut found = Vec::new();
    page.walk(|node| {
        let has_mark = node.has(mark);
        found.extend(has_mark.then_some(node));
        !has_mark
    });
    found
}

fn parse(css: &str) -> Result<Selector, SelectorError> {
    Selector::parse(css).map_err(|_| SelectorError(css.to_owned()))
}
