//! Who may read a page. A restriction is inherited, and the child's own record does not show it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::collection::{Api, Outcome, Record, optional};

/// The ancestors' own restrictions are not expanded: one draft among them would fail the whole call.
pub(super) const EXPANSION: &str = "ancestors,restrictions.read.restrictions.user,restrictions.read.restrictions.group";

/// What the listings say of pages and folders, by id.
#[derive(Default)]
pub(super) struct Tree(HashMap<String, Node>);

#[derive(Default)]
struct Node {
    has_readers: Option<bool>,
    above: Vec<String>,
    /// Whether `above` holds every ancestor, and not only the parent.
    has_all_ancestors: bool,
}

impl Tree {
    pub(super) fn learn(&mut self, id: &str, record: &Value) {
        self.0.entry(id.to_owned()).or_default().learn(record);
    }

    /// `record` is the page's own, where the listings lack it. What cannot be found out counts as restricted.
    pub(super) async fn is_restricted(&self, api: &Api<'_>, id: &str, record: &Value) -> Outcome<bool> {
        let mut unlisted = Node::default();
        unlisted.learn(record);
        // Each comes with whether its ancestors are queued too.
        let mut queue = vec![(id, false)];
        let mut seen = HashSet::from([id]);
        while let Some((own, are_ancestors_known)) = queue.pop() {
            let node = if own == id && !record.is_null() { Some(&unlisted) } else { self.0.get(own) };
            let has_readers = match node.and_then(|node| node.has_readers) {
                _ if node.is_none() && !are_ancestors_known => true,
                Some(known) => known,
                None => ask(api, own).await?,
            };
            if has_readers {
                return Ok(true);
            }
            let Some(node) = node else { continue };
            let above = node.above.iter().map(String::as_str).filter(|id| seen.insert(*id));
            queue.extend(above.map(|id| (id, node.has_all_ancestors)));
        }
        Ok(false)
    }
}

impl Node {
    fn learn(&mut self, record: &Value) {
        self.has_readers = has_readers(record.at("/restrictions/read")).or(self.has_readers);
        self.has_all_ancestors |= record.has("/ancestors");
        let ancestors = record.list("/ancestors").iter().filter_map(|ancestor| ancestor.id("/id").ok());
        self.above.extend(ancestors.chain(record.id("/parentId").ok()));
    }
}

/// Whether a page has a list of readers of its own, or the account may not know.
pub(super) async fn ask(api: &Api<'_>, id: &str) -> Outcome<bool> {
    let call =
        format!("rest/api/content/{id}/restriction/byOperation/read?expand=restrictions.user,restrictions.group");
    Ok(optional(api.json(&call).await)?.and_then(|answer| has_readers(&answer)).unwrap_or(true))
}

/// None if the answer does not say.
pub(super) fn has_readers(operation: &Value) -> Option<bool> {
    let [users, groups] =
        ["user", "group"].map(|kind| operation.at(&format!("/restrictions/{kind}/results")).as_array());
    let is_any = [users, groups].into_iter().flatten().any(|readers| !readers.is_empty());
    (is_any || (users.is_some() && groups.is_some())).then_some(is_any)
}
