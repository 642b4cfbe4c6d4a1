//! The server that starts by itself.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use pgtrawl_testkit::{Process, Sandbox, Signal, mesh};

use crate::BINARY;

const PID_FILE: &str = ".pgtrawl/postgres/data/postmaster.pid";

#[test]
fn it_starts_with_an_empty_environment_deep_under_a_closed_folder_and_stops_after() {
    let mut sandbox = Sandbox::bare(BINARY);
    let site = mesh(10, 1).serve(0);
    sandbox.env.clear();
    fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o700)).unwrap();
    let state = format!("{}/it's,é", "long".repeat(40));
    let command = format!("ingest {} --state-dir {state} --json", site.url("/0"));
    assert_eq!(sandbox.ok(&command).json()["added"], 10);
    assert_eq!(sandbox.ok(&command).json()["unchanged"], 10);
    assert!(sandbox.path(&state).join("postgres/data/PG_VERSION").exists());
    assert!(!sandbox.path(&state).join("postgres/data/postmaster.pid").exists());
}

#[test]
fn several_commands_share_it_and_the_last_one_stops_it() {
    let sandbox = Sandbox::bare(BINARY);
    let site = mesh(40, 1).serve(10);
    let mut workers = [sandbox.start("worker"), sandbox.start("worker")];
    sandbox.ok(&format!("enqueue {}", site.url("/0")));
    assert_eq!(sandbox.ok("finalize --wait --json").json()["documents"], 40);
    assert!(sandbox.path(PID_FILE).exists());
    workers.iter_mut().for_each(|worker| worker.signal(Signal::TERM));
    workers.into_iter().for_each(|worker| drop(worker.finish().exits(0)));
    assert!(!sandbox.path(PID_FILE).exists());
}

#[test]
fn after_kill_9_the_same_command_adopts_the_server_and_carries_on() {
    let sandbox = Sandbox::bare(BINARY);
    let site = mesh(200, 1).serve(20);
    let command = format!("ingest {} --lease 2s --out out", site.url("/0"));
    let mut victim = sandbox.start(&command);
    site.wait_for(100);
    victim.signal(Signal::KILL);
    sandbox.ok(&command).tells("carrying on");
    assert!(sandbox.documents("out").len() == 200 && site.repeats() < 40, "{} repeats", site.repeats());
    assert!(!sandbox.path(PID_FILE).exists());
}

#[test]
fn when_the_server_is_killed_the_command_starts_it_again_and_carries_on() {
    let sandbox = Sandbox::bare(BINARY);
    let site = mesh(200, 1).serve(20);
    let ingest = sandbox.start(&format!("ingest {} --json", site.url("/0")));
    site.wait_for(50);
    let server = sandbox.read(PID_FILE).lines().next().unwrap().to_owned();
    Process::spawn(Command::new("sh").args(["-c", "kill -KILL $0", &server])).finish().exits(0);
    assert_eq!(ingest.finish().exits(0).tells("starting it again").json()["documents"], 200);
    assert!(!sandbox.path(PID_FILE).exists());
}

#[test]
fn a_hangup_stops_the_command_and_its_server_but_not_under_nohup() {
    let sandbox = Sandbox::bare(BINARY);
    let site = mesh(200, 1).serve(20);
    let hang_up = |launcher: &[&str]| {
        let mut command = Command::new(launcher[0]);
        let before = site.requests();
        command.args(&launcher[1..]).args([BINARY, "ingest", &site.url("/0")]);
        let mut ingest = Process::spawn(command.current_dir(sandbox.path("")).env_clear().envs(&sandbox.env));
        site.wait_for(before + 20);
        ingest.signal(Signal::HUP);
        ingest.finish()
    };
    // The tests may themselves run under nohup.
    hang_up(&["env", "--default-signal=HUP"]).exits(129);
    assert!(!sandbox.path(PID_FILE).exists());
    hang_up(&["nohup"]).exits(0);
}

#[test]
fn it_is_vacuumed_when_a_run_is_pruned() {
    let sandbox = Sandbox::bare(BINARY);
    let site = mesh(5, 1).serve(0);
    for _ in 0..2 {
        sandbox.ok(&format!("ingest {} --keep-runs 1", site.url("/0")));
    }
    // Only a vacuum gives an emptied table's pages back.
    let size = Process::spawn(sandbox.command("sql --json").arg("select pg_relation_size('jobs') as bytes")).finish();
    assert!(size.exits(0).stdout.replace(' ', "").contains("\"bytes\":0"));
}

#[test]
fn data_of_another_major_version_is_left_alone() {
    let sandbox = Sandbox::bare(BINARY);
    sandbox.write(".pgtrawl/postgres/data/PG_VERSION", "99\n");
    sandbox.run("worker --until-idle").exits(1).tells("Postgres 99");
    assert_eq!(sandbox.read(".pgtrawl/postgres/data/PG_VERSION"), "99\n");
}
