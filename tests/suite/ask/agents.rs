//! MCP, with the protocol's own Python client.

use pgtrawl_testkit::{ApiServer, Process, Sandbox, page};

use super::Desk;
use crate::api::clients::client;
use crate::{BINARY, sandbox};

#[test]
fn an_agent_on_standard_input_reads_within_its_label_from_the_private_database_while_an_ingest_runs() {
    let sandbox = Sandbox::bare(BINARY);
    let desk = Desk::new(&sandbox);
    desk.pages.set("/", page("Home", &[]).after(600_000));
    desk.public.forget();
    let mut ingest = sandbox.start(&format!("{} --timeout 10m", desk.ingest()));
    desk.public.wait_for(1);
    let mut agent = client("agent.py");
    agent.args([&desk.public.origin, &desk.staff.origin, BINARY]).envs(&sandbox.env).current_dir(sandbox.path(""));
    Process::spawn(&mut agent).finish().exits(0);
    assert!(ingest.is_running());
}

#[test]
fn an_agent_over_http_reads_within_its_label() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    let api = ApiServer::start(&sandbox, "");
    let mut agent = client("agent.py");
    agent.args([&desk.public.origin, &desk.staff.origin, &api.origin, ApiServer::KEY]);
    Process::spawn(&mut agent).finish().exits(0);
}
