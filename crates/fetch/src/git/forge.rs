//! Finds out which kind of forge serves a repository, since each has its own URLs for files.

use std::fmt::Write;

use pgtrawl_model::{Attempt, Retry, WebUrl};
use pgtrawl_sources::git::Forge;
use reqwest::header::HeaderMap;

use crate::http::{Exchange, Message};
use crate::job_client::JobClient;

/// Enough bytes for the `head` element of any forge's page.
const PROBE_BYTES: usize = 64 << 10;

pub(super) fn shown_by(headers: &HeaderMap, page: &[u8]) -> Option<Forge> {
    let mut answer = String::new();
    for (name, value) in headers {
        let _ = writeln!(answer, "{name}: {}", String::from_utf8_lossy(value.as_bytes()));
    }
    Forge::shown_by(&(answer + &String::from_utf8_lossy(&page[..page.len().min(PROBE_BYTES)])))
}

/// Asks for the repository's front page, without a token: even a refusal shows whose it is.
///
/// None if the last try brings no clear answer. The repository is then read all the same, and the next run asks again.
pub(super) async fn ask(client: &mut JobClient<'_>, remote: &WebUrl) -> Result<Option<Forge>, Box<Attempt>> {
    let Ok(home) = WebUrl::parse(remote.as_str().trim_end_matches(".git")) else { return Ok(Some(Forge::Other)) };
    let failure = match client.send(&home, Message::default()).await {
        Ok(exchange) if is_transient(&exchange) => client.verdict(&home, &exchange),
        Ok(exchange) => return Ok(Some(shown_by(&exchange.headers, &exchange.body).unwrap_or(Forge::Other))),
        Err(failure) => failure,
    };
    match failure.retry {
        Retry::Never => Ok(Some(Forge::Other)),
        _ if failure.is_retried(client.context.request, client.context.spent) => Err(failure),
        _ => Ok(None),
    }
}

/// A 500 is no outage here, since many bare git servers answer every page with it.
fn is_transient(exchange: &Exchange) -> bool {
    matches!(exchange.status.as_u16(), 408 | 429 | 502..=504)
}
