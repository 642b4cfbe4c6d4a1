//! Workers in containers come, go and fail during a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pgtrawl_testkit::{RUNTIME, Sandbox, Site, mesh, wait_until};
use testcontainers::core::WaitFor;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, ContainerRequest, GenericImage, ImageExt};

use crate::BINARY;
use crate::docker::{docker, gateway, unique_name};

const PAGES: usize = 600;
const CAP: usize = 6;
/// Less than the cap, so that it takes several workers to reach it.
const CONCURRENCY: usize = 2;

type Container = ContainerAsync<GenericImage>;

/// Postgres on a network of its own, and a sandbox on the host that uses it.
struct Fleet {
    network: String,
    postgres: Container,
    sandbox: Sandbox,
}

impl Fleet {
    fn start() -> Self {
        let network = unique_name();
        let mut sandbox = Sandbox::bare(BINARY);
        let postgres = image("POSTGRES_IMAGE")
            .with_wait_for(WaitFor::message_on_stderr("listening on IPv4"))
            .with_env_var("POSTGRES_USER", "pgtrawl")
            .with_env_var("POSTGRES_PASSWORD", "secret")
            .with_startup_timeout(Duration::from_secs(120));
        let postgres = start(postgres.with_network(&network));
        let address = RUNTIME.block_on(postgres.get_bridge_ip_address()).unwrap();
        sandbox.set("DATABASE_URL", &format!("postgres://pgtrawl:secret@{address}/pgtrawl"));
        let fleet = Self { network, postgres, sandbox };
        wait_until("Postgres took connections", || fleet.sandbox.run("finalize").stderr.contains("has no run"));
        fleet
    }

    /// Starts a worker, and waits until it holds a slot.
    fn add_worker(&self, name: &str) -> Container {
        let worker = image("WORKER_IMAGE")
            .with_cmd(["worker", "--until-idle", "--lease", "4s", "--concurrency", &CONCURRENCY.to_string()])
            .with_env_var("DATABASE_URL", &self.sandbox.env["DATABASE_URL"])
            .with_hostname(name);
        let worker = start(worker.with_network(&self.network));
        wait_until("a new worker held a slot", || self.holds_a_slot(name));
        worker
    }

    fn holds_a_slot(&self, name: &str) -> bool {
        let query = format!("select exists (select from pgtrawl.live_leases where worker like '{name}:%')");
        docker(&["exec", self.postgres.id(), "psql", "--username=pgtrawl", "-Atc", &query]) == "t"
    }
}

fn image(variable: &str) -> GenericImage {
    let image =
        std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run scripts/test-containers"));
    let (name, tag) = image.rsplit_once(':').unwrap();
    GenericImage::new(name, tag)
}

fn start(request: ContainerRequest<GenericImage>) -> Container {
    RUNTIME.block_on(request.start()).unwrap()
}

fn exit_code(container: &Container) -> String {
    docker(&["wait", container.id()])
}

#[test]
fn the_cap_and_the_manifest_hold_while_workers_come_go_die_and_lose_the_network() {
    // A container removes itself through the runtime when it is dropped.
    let _runtime = RUNTIME.enter();
    let fleet = Fleet::start();
    let pages = mesh(PAGES, 1);
    // The site is slow until the last fault is over, so that the run outlasts them on any machine.
    let is_slow = Arc::new(AtomicBool::new(true));
    let slow = pages.handler(1500);
    let quick = pages.handler(10);
    let is_still_slow = Arc::clone(&is_slow);
    let site =
        Site::at(
            gateway(&fleet.network),
            move |hit| {
                if is_still_slow.load(Ordering::Relaxed) { slow(hit) } else { quick(hit) }
            },
        );
    let sources = format!("{} --rate 0", site.url("/0"));
    fleet.sandbox.ok(&format!("enqueue {sources} --per-host {CAP}"));

    let [killed, stopped, unplugged] = ["killed", "stopped", "unplugged"].map(|name| fleet.add_worker(name));
    wait_until("three workers reached the cap", || site.peak() == CAP);

    docker(&["kill", killed.id()]);
    let first_heir = fleet.add_worker("first-heir");

    RUNTIME.block_on(stopped.stop_with_timeout(Some(10))).unwrap();
    assert_eq!(exit_code(&stopped), "0", "scaling down is a clean stop");

    docker(&["network", "disconnect", &fleet.network, unplugged.id()]);
    let [second_heir, third_heir] = ["second-heir", "third-heir"].map(|name| fleet.add_worker(name));
    wait_until("the unplugged worker lost its slots", || !fleet.holds_a_slot("unplugged"));
    docker(&["network", "connect", &fleet.network, unplugged.id()]);

    assert!(site.hits().len() < PAGES, "the run ended before its faults did");
    is_slow.store(false, Ordering::Relaxed);
    let summary = fleet.sandbox.ok("finalize --wait --out out --json").json();
    for worker in [first_heir, second_heir, third_heir, unplugged] {
        assert_eq!(exit_code(&worker), "0");
    }
    assert_eq!((site.peak(), fleet.sandbox.documents("out").len()), (CAP, PAGES));
    assert!(summary["verified"] == true && summary["failed"] == 0, "{summary}");
    fleet.sandbox.ok(&format!("sequential {sources} --out reference"));
    assert_eq!(fleet.sandbox.read("out/manifest.jsonl"), fleet.sandbox.read("reference/manifest.jsonl"));
}

#[test]
fn the_image_has_git_ssh_tesseract_and_authorities_and_does_not_run_as_root() {
    let _runtime = RUNTIME.enter();
    let checks = "git --version && ssh -V && tesseract --version && test -s /etc/ssl/certs/ca-certificates.crt && test $(id -u) != 0";
    assert_eq!(exit_code(&start(image("WORKER_IMAGE").with_entrypoint("sh").with_cmd(["-c", checks]))), "0");
}
