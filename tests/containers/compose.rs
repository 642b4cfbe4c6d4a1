//! `docker-compose.yml`, run as its first lines say.

use std::fs;
use std::io::{self, Write};
use std::net::TcpStream;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Command;

use pgtrawl_testkit::{Output, Process, Sandbox, Site, free_port, mesh, page, wait_until};

use crate::BINARY;
use crate::docker::{gateway, unique_name};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docker-compose.yml");
const INGEST: &str = "up --scale worker=3 --exit-code-from finalizer finalizer";

/// Removed when dropped, with its volume and images.
struct Project {
    name: String,
    sandbox: Sandbox,
    dashboard_port: u16,
}

impl Project {
    fn compose(&self, arguments: &str) -> Output {
        let has_plugin = Process::spawn(Command::new("docker").args(["compose", "version"])).finish().code == Some(0);
        let mut command = Command::new(if has_plugin { "docker" } else { "docker-compose" });
        command.args(has_plugin.then_some("compose")).args(["--file", FILE, "--project-name", &self.name]);
        for (variable, name) in [("SOURCES", "sources.list"), ("SETTINGS", "pgtrawl.toml"), ("OUT", "corpus")] {
            command.env(variable, self.sandbox.path(name));
        }
        command.env("DASHBOARD_PORT", self.dashboard_port.to_string()).args(arguments.split_whitespace());
        // Compose may have images to build, which takes longer than a `Process` is given.
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Output { code: output.status.code(), stdout, stderr }
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        self.compose("down --volumes --rmi local");
    }
}

#[test]
fn one_command_ingests_a_list_night_after_night_into_files_of_the_lists_owner() {
    let project = Project { name: unique_name(), sandbox: Sandbox::bare(BINARY), dashboard_port: free_port() };
    let sandbox = &project.sandbox;
    let pages = mesh(100, 1);
    project.compose("up --detach postgres").exits(0);
    let site = Site::at(gateway(&format!("{}_default", project.name)), pages.handler(50));
    sandbox.write("pgtrawl.toml", "per-host = 3\nrate = 0\n");
    sandbox.write("sources.list", format!("{},5\n", site.url("/0")));
    let list = sandbox.path("sources.list");
    fs::set_permissions(&list, fs::Permissions::from_mode(0o600)).unwrap();
    if list.metadata().unwrap().uid() == 0 {
        chown(&list, Some(4321), Some(4321)).unwrap();
    }

    project.compose(INGEST).exits(0);
    assert_eq!(sandbox.documents("corpus").len(), 100);
    assert!(site.peak() <= 3, "the site held {} requests at once", site.peak());
    let owner = |name| sandbox.path(name).metadata().unwrap().uid();
    assert_eq!([owner("corpus"), owner("corpus/manifest.jsonl")], [owner("sources.list"); 2]);

    pages.set("/99", page("news", &[]));
    project.compose(INGEST).exits(0);
    let changes = sandbox.rows("corpus/changes.jsonl");
    assert!(changes.len() == 1 && changes[0]["url"] == site.url("/99"), "{changes:?}");

    sandbox.write("sources.list", site.url("/gone"));
    project.compose(INGEST).exits(1);
    assert_eq!(sandbox.documents("corpus").len(), 100, "a failed night leaves the files alone");
}

#[test]
fn a_plain_up_gives_workers_the_dashboard_and_a_scheduled_corpus() {
    let project = Project { name: unique_name(), sandbox: Sandbox::bare(BINARY), dashboard_port: free_port() };
    project.compose("up --detach postgres").exits(0);
    let site = Site::at(gateway(&format!("{}_default", project.name)), mesh(20, 1).handler(0));
    project.sandbox.write("pgtrawl.toml", "rate = 0\ntime-zone = 'Europe/Zurich'\n");
    project.sandbox.write("sources.list", format!("{},5\n", site.url("/0")));
    project.compose("up --detach").exits(0);

    let metrics = || -> io::Result<String> {
        let mut socket = TcpStream::connect(("127.0.0.1", project.dashboard_port))?;
        socket.write_all(b"GET /metrics HTTP/1.0\r\nHost: localhost\r\n\r\n")?;
        io::read_to_string(socket)
    };
    let wanted = ["pgtrawl_published_documents{corpus=\"default\"} 20", "pgtrawl_workers 2"];
    wait_until("it is published", || metrics().is_ok_and(|text| wanted.iter().all(|line| text.contains(line))));
    let status = project.compose("exec -T serve pgtrawl status").exits(0).stdout;
    assert!(status.contains("0 2 * * * (Europe/Zurich)"), "{status}");
    project.compose("exec -T serve pgtrawl trigger").exits(0);
    let state = || project.compose("exec -T serve pgtrawl status --json").json()["corpora"][0]["last_run_state"].take();
    wait_until("a scheduled run is published", || state() == "published");
    project.compose("run --rm --no-deps finalizer export --out /out").exits(0);
    assert_eq!(project.sandbox.documents("corpus").len(), 20);
}
