//! Who may read a page. A restriction is inherited, and the child's own record does not show it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::collection::{Api, Outcome, Record, encode, optional};

/// The ancestors' own restrictions are not expanded: one draft among them would fail the whole call.
pub(super) const READERS: &str = "restrictions.read.restrictions.user,restrictions.read.restrictions.group";

/// What the listings say of pages and folders, by id.
#[derive(Default)]
pub(super) struct Tree {
    has_readers: HashMap<String, bool>,
    above: HashMap<String, Vec<Ancestor>>,
}

#[derive(Clone)]
struct Ancestor {
    id: String,
    /// Gives its record, if no listing has that.
    call: String,
}

impl Tree {
    pub(super) fn learn_place(&mut self, id: &str, record: &Value) {
        self.above.insert(id.to_owned(), above(record));
    }

    pub(super) fn learn_readers(&mut self, id: String, record: &Value) {
        self.has_readers.extend(has_readers(record.at("/restrictions/read")).map(|has| (id, has)));
    }

    /// `record` is the page's own, where the listings lack it. What cannot be found out counts as restricted.
    pub(super) async fn is_restricted(&self, api: &Api<'_>, id: &str, record: &Value) -> Outcome<bool> {
        if self.has_own_readers(api, id).await? {
            return Ok(true);
        }
        let mut queue = self.above.get(id).cloned().unwrap_or_else(|| above(record));
        let mut seen = HashSet::new();
        while let Some(Ancestor { id, call }) = queue.pop() {
            if !seen.insert(id.clone()) {
                continue;
            } else if self.has_own_readers(api, &id).await? {
                return Ok(true);
            } else if let Some(known) = self.above.get(&id) {
                queue.extend_from_slice(known);
            } else if let Some(record) = optional(api.json(&call).await)? {
                queue.extend(above(&record));
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn has_own_readers(&self, api: &Api<'_>, id: &str) -> Outcome<bool> {
        match self.has_readers.get(id) {
            Some(known) => Ok(*known),
            None => ask(api, id, &Value::Null).await,
        }
    }
}

/// Data Center names every ancestor. The Cloud names the parent, which may be a folder, a whiteboard or the like.
fn above(record: &Value) -> Vec<Ancestor> {
    if let Ok(id) = record.id("/parentId") {
        let kind = record.at("/parentType").as_str().unwrap_or("page");
        return vec![Ancestor { call: format!("api/v2/{}s/{id}", encode(kind)), id }];
    }
    let ids = record.list("/ancestors").iter().filter_map(|ancestor| ancestor.id("/id").ok());
    ids.map(|id| Ancestor { call: format!("rest/api/content/{id}?expand=ancestors"), id }).collect()
}

/// Whether a page has a list of readers of its own, or the account may not know. Its record may say so already.
pub(super) async fn ask(api: &Api<'_>, id: &str, record: &Value) -> Outcome<bool> {
    if let Some(known) = has_readers(record.at("/restrictions/read")) {
        return Ok(known);
    }
    let call =
        format!("rest/api/content/{id}/restriction/byOperation/read?expand=restrictions.user,restrictions.group");
    Ok(optional(api.json(&call).await)?.and_then(|answer| has_readers(&answer)).unwrap_or(true))
}

/// None if the answer does not say. The lists are paged, and their first pages show whether they are empty.
fn has_readers(operation: &Value) -> Option<bool> {
    let [users, groups] =
        ["user", "group"].map(|kind| operation.at(&format!("/restrictions/{kind}/results")).as_array());
    let is_any = [users, groups].into_iter().flatten().any(|readers| !readers.is_empty());
    (is_any || (users.is_some() && groups.is_some())).then_some(is_any)
}
