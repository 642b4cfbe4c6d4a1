//! The real Python clients, which `scripts/test` installs, and the OpenAPI description.

use std::path::{Path, PathBuf};
use std::process::Command;

use pgtrawl_testkit::{ApiServer, Process, mesh, page, urlset};

use super::server;
use crate::sandbox;

/// A script of `tests/clients`, with no variable set.
pub(crate) fn client(script: &str) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), PathBuf::from);
    let python = target.join("clients/bin/python");
    assert!(python.exists(), "{} is missing; scripts/test installs it", python.display());
    let mut command = Command::new(python);
    command.arg(root.join("tests/clients").join(script)).env_clear();
    command
}

fn run(script: &str) {
    let sandbox = sandbox();
    let pages = mesh(120, 1);
    let api = server(&sandbox);
    let site = pages.serve(0);
    pages.set("/sitemap.xml", urlset((0..120).map(|number| (site.url(&format!("/{number}")), ""))));
    pages.set("/slow", page("slow", &[]).after(60_000));
    sandbox.ok(&format!("schedule {} --depth 1 --corpus kb --search --every 100d", site.url("/0")));
    let mut command = client(script);
    command.args([&api.origin, ApiServer::KEY, &site.origin]);
    Process::spawn(&mut command).finish().exits(0);
}

#[test]
fn the_python_sdk_scrapes_crawls_maps_and_cancels_in_both_versions() {
    run("sdk.py");
}

#[test]
fn langchain_and_llama_index_load_documents() {
    run("loaders.py");
}

#[test]
fn the_openapi_description_is_true_of_every_operation_field_and_bound() {
    run("description.py");
}

#[test]
fn the_openapi_description_names_every_route() {
    let routes =
        [include_str!("../../../crates/api/src/routes.rs"), include_str!("../../../crates/web/src/corpus/mod.rs")]
            .concat();
    let description = include_str!("../../../crates/api/openapi.yaml");
    let paths = routes.split(".route(\"").skip(1).filter_map(|rest| rest.split('"').next());
    let paths = paths.filter(|path| !path.starts_with("/corpora/"));
    let missing: Vec<&str> = paths.filter(|path| !description.contains(&format!("{path}:"))).collect();
    assert_eq!(missing, ["/openapi.json", "/mcp"]);
}
