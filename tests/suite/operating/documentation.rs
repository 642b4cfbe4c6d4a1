//! The docs are held to the code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use pgtrawl_testkit::{Process, Sandbox};

use crate::BINARY;

const GENERATED: &str = "<!-- From here on, this page is `pgtrawl --help`. UPDATE_DOCS=1 cargo test rewrites it. -->\n";

fn page(name: &str) -> String {
    format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn reference() -> String {
    let sandbox = Sandbox::bare(BINARY);
    let help = |command: &str| sandbox.ok(command).stdout.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    format!("\n```text\n{}\n```\n\n```text\n{}\n```\n", help("--help"), help("ingest -h"))
}

#[test]
fn the_command_reference_is_what_help_prints() {
    let written = fs::read_to_string(page("commands.md")).unwrap();
    let wanted = format!("{}{GENERATED}{}", written.split(GENERATED).next().unwrap(), reference());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(page("commands.md"), &wanted).unwrap();
    } else {
        assert!(written == wanted, "docs/commands.md has drifted from --help; run UPDATE_DOCS=1 cargo test");
    }
}

#[test]
fn the_crates_depend_on_each_other_as_the_architecture_page_says() {
    let architecture = fs::read_to_string(page("architecture.md")).unwrap();
    let table = architecture.split("## Crates").nth(1).unwrap().split("\n## ").next().unwrap();
    let names = |cell: &str| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect::<BTreeSet<String>>();
    let row = |line: &str| {
        let cells: Vec<&str> = line.split('|').collect();
        Some((names(cells.get(1)?).pop_first()?, names(cells.get(4)?)))
    };
    let documented: BTreeMap<String, BTreeSet<String>> = table.lines().filter_map(row).collect();

    let mut cargo = Command::new(env!("CARGO"));
    let metadata = Process::spawn(cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]))
        .finish()
        .exits(0)
        .json();
    let own_name = |item: &serde_json::Value| Some(item["name"].as_str()?.strip_prefix("pgtrawl-")?.to_owned());
    let package = |package: &serde_json::Value| {
        let dependencies = package["dependencies"].as_array()?.iter().filter(|dependency| dependency["kind"].is_null());
        Some((own_name(package)?, dependencies.filter_map(own_name).collect()))
    };
    assert_eq!(
        metadata["packages"].as_array().unwrap().iter().filter_map(package).collect::<BTreeMap<_, _>>(),
        documented
    );
}
