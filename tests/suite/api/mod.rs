//! `pgtrawl serve --api`.

pub(crate) mod clients;
mod crawls;
mod fleet;
mod guards;
mod queue;
mod scrapes;

use pgtrawl_testkit::{ApiServer, Sandbox};
use serde_json::Value;

/// A server whose callers may reach the tests' sites.
fn server(sandbox: &Sandbox) -> ApiServer {
    ApiServer::start(sandbox, "--allow-private")
}

/// The status and the code of a call that must be refused, with a message that holds `words`.
#[track_caller]
fn refusal(api: &ApiServer, line: &str, body: &Value, words: &str) -> String {
    let (status, reply) = api.call(line, body);
    assert!(reply["success"] == false && reply["error"].as_str().unwrap().contains(words), "{body}: {reply}");
    format!("{status} {}", reply["code"].as_str().unwrap())
}
