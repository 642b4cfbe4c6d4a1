//! Finds the panel that each tab opens.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::iter;

use super::kind::Kind;
use super::tree::Node;
use crate::html::names::has_word;

const TAB_WORDS: &[&str] = &["tab", "tabbed", "tablinks", "tablist", "tabs", "tabset"];
const MAX_TABS: usize = 64;
const MAX_LABEL_BYTES: usize = 100;

/// Each tab with its panel.
pub(crate) fn pairs(page: Node<'_>) -> Vec<(Node<'_>, Node<'_>)> {
    let ids = LazyCell::new(|| {
        page.descendants().rev().filter_map(|node| Some((node.attribute("id")?, node))).collect::<HashMap<_, _>>()
    });
    let mut pairs = Vec::new();
    page.walk(|list| {
        let Some(tabs) = tabs_in(list) else { return true };
        let by_id = |tab: &Node| ids.get(tab.subtree().find_map(controlled_id)?).copied();
        let is_apart = |panel: &Node| panel.index() >= list.end() && is_container(*panel);
        let panels: Option<Vec<_>> = tabs.iter().map(|tab| by_id(tab).filter(is_apart)).collect();
        let panels = panels.or_else(|| panels_after(list, tabs.len()));
        pairs.extend(tabs.into_iter().zip(panels.unwrap_or_default()));
        false
    });
    pairs
}

/// The id of the element that a control shows or hides.
pub(crate) fn controlled_id(control: Node<'_>) -> Option<&str> {
    let selector = || ["data-bs-target", "data-target", "href"].into_iter().find_map(|key| control.attribute(key));
    control.attribute("aria-controls").or_else(|| selector()?.strip_prefix('#')).filter(|id| !id.is_empty())
}

fn tabs_in(list: Node<'_>) -> Option<Vec<Node<'_>>> {
    let labels = || list.elements().filter(|child| child.name() != "input" && child.subtree().any(is_text));
    let first = list.elements().find(|child| child.name() != "input")?;
    let is_control = |node: Node| node.role() == "tab" || matches!(node.name(), "a" | "button" | "label" | "li");
    let is_list = list.role() == "tablist"
        || first.role() == "tab"
        || is_control(first) && list.ancestors().take(1).chain([list, first]).any(|node| has_word(node, TAB_WORDS));
    if !is_list {
        return None;
    }
    let is_label = |tab: &Node| {
        tab.subtree().any(is_control)
            && tab.subtree().map(|node| node.text().trim().len()).sum::<usize>() <= MAX_LABEL_BYTES
            && tab.subtree().filter_map(|node| node.attribute("href")).all(|href| href.starts_with(['#', 'j']))
    };
    let tabs: Vec<_> = labels().take(MAX_TABS + 1).collect();
    ((2..=MAX_TABS).contains(&tabs.len()) && tabs.iter().all(is_label)).then_some(tabs)
}

/// As many panels as there are tabs, beside the list or a wrapper of it, or in a wrapper of their own.
fn panels_after(list: Node<'_>, count: usize) -> Option<Vec<Node<'_>>> {
    let is_panel = |node: &Node| node.role() == "tabpanel" || has_word(*node, &["pane", "panel", "tabcontent"]);
    iter::once(list).chain(list.ancestors().take(2)).find_map(|before| {
        let after = || before.following_siblings().take(4 * MAX_TABS).filter(|node| is_container(*node));
        let beside: Vec<_> = after().take_while(is_panel).collect();
        if beside.len() == count {
            return Some(beside);
        }
        let wrappers = iter::successors(after().next(), |wrapper| wrapper.only_child());
        let inside = wrappers.map(|wrapper| wrapper.elements().filter(|node| is_container(*node)).collect());
        let is_marked = |panel: &Node| is_panel(panel) || has_word(*panel, TAB_WORDS);
        let is_wrapped = after().next().is_some_and(|wrapper| has_word(wrapper, &["blocks"]) || is_marked(&wrapper));
        inside
            .chain([after().collect()])
            .find(|panels: &Vec<_>| panels.len() == count && (is_wrapped || panels.iter().all(is_marked)))
    })
}

fn is_container(node: Node) -> bool {
    node.kind() == Kind::Block || node.kind() == Kind::Inline && node.name().contains('-')
}

fn is_text(node: Node) -> bool {
    !node.text().trim_start().is_empty()
}
