//! Calls of Indico's export API.

use std::collections::BTreeSet;

use pgtrawl_model::{Keep, host_variable};
use serde::de::DeserializeOwned;

use super::export::{Export, Item, ListedEvent};
use crate::collection::{Api, Fault, Outcome, optional};

pub(super) const TOKEN: &str = "INDICO_TOKEN";
/// Half of what Indico allows.
const PAGE_SIZE: usize = 500;

/// The event with its talks and the blocks of its timetable, all in its own time zone.
pub(super) async fn event(api: &mut Api<'_>, id: u64) -> Outcome<Item> {
    // The first level holds the second, and old servers lack it.
    let mut event = at_level(api, id, "subcontributions").await?;
    if event.contributions.is_none() {
        event = at_level(api, id, "contributions").await?;
    }
    if event.has_timetable() {
        event.sessions = optional(at_level(api, id, "sessions").await)?.unwrap_or_default().sessions;
    }
    event.use_own_time_zone();
    Ok(event)
}

async fn at_level(api: &mut Api<'_>, id: u64, detail: &str) -> Outcome<Item> {
    let events = results(api, &format!("export/event/{id}.json?detail={detail}")).await?;
    Item::read(events.into_iter().next().ok_or_else(|| shows_nothing(api))?).map_err(no_export)
}

/// The ids of the events in a category and below it.
///
/// Indico cuts a page before it drops the events that the reader may not see, so a short or empty page is not the end.
/// Only a call without a limit shows that, and one follows as soon as a page is less than half new.
pub(super) async fn category(api: &mut Api<'_>, id: u64) -> Outcome<BTreeSet<u64>> {
    let mut ids = BTreeSet::new();
    let mut offset = 0;
    let mut is_limited = true;
    loop {
        let limit = if is_limited { format!("&limit={PAGE_SIZE}") } else { String::new() };
        let events: Vec<ListedEvent> =
            results(api, &format!("export/categ/{id}.json?order=id&offset={offset}{limit}")).await?;
        let known = ids.len();
        ids.extend(events.iter().map(|event| event.id.0));
        api.check_size(ids.len())?;
        if !is_limited && ids.len() == known {
            return if ids.is_empty() { Err(shows_nothing(api)) } else { Ok(ids) };
        }
        offset += events.len();
        is_limited &= ids.len() - known > PAGE_SIZE / 2;
    }
}

async fn results<T: DeserializeOwned>(api: &mut Api<'_>, call: &str) -> Outcome<Vec<T>> {
    let response = api.page(api.url(call)?, Keep::Body).await?;
    Ok(serde_json::from_slice::<Export<T>>(&response.body).map_err(no_export)?.results)
}

fn no_export(error: serde_json::Error) -> Fault {
    Fault::unreadable(format!("its answer is no Indico export ({error}); check the address"))
}

/// No results is all that Indico says of what is protected, so it removes nothing.
fn shows_nothing(api: &Api<'_>) -> Fault {
    Fault::unreadable(format!(
        "Indico shows no event there: it is protected, or there is none; set {} to a token that may read it",
        host_variable(TOKEN, api.host())
    ))
}
