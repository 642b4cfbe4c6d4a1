//! The commands of the examples in `deploy/`, with their folders moved into a sandbox.

use std::path::Path;
use std::process::Command;

use pgtrawl_testkit::{Process, Sandbox, mesh};
use serde_json::Value;

use crate::{BINARY, sandbox};

const SETTINGS: &str = "format = 'markdown'\ndepth = 9";

fn assert_has_markdown(sandbox: &Sandbox, out: &str) {
    let rows = sandbox.rows(&format!("{out}/manifest.jsonl"));
    assert_eq!(rows.iter().filter(|row| row["path"].as_str().unwrap().ends_with(".md")).count(), 4, "{rows:?}");
}

/// The container's arguments. A path under one of its mounts leads to the sandbox's folder of the volume's name.
fn arguments(container: &Value) -> String {
    let mounts = container["volumeMounts"].as_array().cloned().unwrap_or_default();
    let moved = |argument: &Value| {
        let argument = argument.as_str().unwrap();
        let in_volume = mounts.iter().find_map(|mount| {
            Some(format!("{}{}", mount["name"].as_str()?, argument.strip_prefix(mount["mountPath"].as_str()?)?))
        });
        assert!(in_volume.is_some() || !argument.starts_with('/'), "{argument} is in no volume");
        in_volume.unwrap_or_else(|| argument.to_owned())
    };
    container["args"].as_array().unwrap().iter().map(moved).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_kubernetes_containers_publish_the_list_with_its_settings() {
    let sandbox = sandbox();
    let site = mesh(4, 1).serve(0);
    sandbox.write("sources/sources.list", site.url("/0"));
    sandbox.write("sources/pgtrawl.toml", SETTINGS);
    let workers: Value = serde_saphyr::from_str(include_str!("../../../deploy/kubernetes/workers.yaml")).unwrap();
    let nightly: Value = serde_saphyr::from_str(include_str!("../../../deploy/kubernetes/nightly.yaml")).unwrap();
    let pod = &nightly["spec"]["jobTemplate"]["spec"]["template"]["spec"];
    let _worker = sandbox.start(&arguments(&workers["spec"]["template"]["spec"]["containers"][0]));
    sandbox.ok(&arguments(&pod["initContainers"][0]));
    sandbox.ok(&arguments(&pod["containers"][0]));
    assert_has_markdown(&sandbox, "corpus/corpus");
}

#[test]
fn the_systemd_unit_and_the_cron_line_find_the_program_by_its_name_and_read_the_settings() {
    let unit = include_str!("../../../deploy/systemd/pgtrawl.service");
    let setting = |name| unit.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    let of_systemd = format!("cd {} && {}", setting("WorkingDirectory="), setting("ExecStart="));
    let of_cron = include_str!("../../../deploy/cron").lines().last().unwrap().splitn(7, ' ').last().unwrap();
    for line in [&of_systemd, of_cron] {
        let sandbox = sandbox();
        let site = mesh(4, 1).serve(0);
        sandbox.write("etc/sources.list", site.url("/0"));
        sandbox.write("state/pgtrawl.toml", SETTINGS);
        let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(line.replace("/var/lib/pgtrawl", "state").replace("/etc/pgtrawl", "../etc"));
        Process::spawn(command.current_dir(sandbox.path("")).env_clear().envs(&sandbox.env).env("PATH", path))
            .finish()
            .exits(0);
        assert_has_markdown(&sandbox, "state/corpus");
    }
}
