//! `soak BINARY SEED FAULTS`: random faults strike a fleet throughout two nights, which must still end whole and polite.
//!
//! The seed fixes the sites and the order, victims and lengths of the faults. Their timing is the machine's.

#![allow(clippy::unwrap_used, reason = "a panic is how the soak fails")]

use std::collections::{BTreeMap, HashMap};
use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use pgtrawl_testkit::{Cluster, FaultProxy, Pages, Process, Response, Sandbox, Signal, Site, mesh, wait_until};

const HOSTS: usize = 20;
const PAGES_PER_FAULT: usize = 100;
const WORKERS: usize = 6;
const CAP: usize = 2;
const LATENCY_MS: u64 = 200;
const LEASE: Duration = Duration::from_secs(3);
/// The faults are spread over the first nine tenths of the run.
const REQUESTS_PER_FAULT: usize = PAGES_PER_FAULT * 9 / 10;
/// How long a request that a thawed worker had ready may take to arrive and be answered.
const AFTERMATH: Duration = Duration::from_secs(1);
/// For the requests between two faults, and for the end of the run.
const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Terminate,
    Freeze,
    Cut,
    PostgresCrash,
}

impl Fault {
    /// A crash strikes every worker, so it comes half as often as the others.
    fn random(random: &mut Rng) -> Self {
        [Self::Kill, Self::Terminate, Self::Freeze, Self::Cut, Self::PostgresCrash][random.usize(..9) / 2]
    }
}

struct Worker {
    process: Process,
    fault_proxy: FaultProxy,
    /// A freeze or a cut that is in force.
    outage: Option<Outage>,
}

struct Outage {
    fault: Fault,
    since: Instant,
    until: Instant,
    /// The slots that a frozen worker holds, by host.
    slots: HashMap<String, usize>,
}

struct Fleet<'a> {
    sandbox: &'a Sandbox,
    workers: Vec<Worker>,
    /// Those that got SIGTERM.
    leaving: Vec<Worker>,
    /// Each excuses its slots above the cap, from its start until just after its end.
    past_freezes: Vec<Outage>,
}

impl<'a> Fleet<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let workers = (0..WORKERS).map(|_| Worker::start(sandbox)).collect();
        Self { sandbox, workers, leaving: Vec::new(), past_freezes: Vec::new() }
    }

    fn strike(&mut self, fault: Fault, victim: usize, length: Duration) {
        if fault == Fault::PostgresCrash {
            let cluster = &self.sandbox.database().cluster;
            cluster.crash();
            sleep(length / 2);
            return cluster.restart();
        }
        let worker = &mut self.workers[victim];
        self.past_freezes.extend(worker.mend());
        let since = Instant::now();
        let mut outage = Outage { fault, since, until: since + length, slots: HashMap::new() };
        match fault {
            Fault::Kill => {
                worker.process.signal(Signal::KILL);
                *worker = Worker::start(self.sandbox);
            }
            Fault::Terminate => {
                worker.process.signal(Signal::TERM);
                self.leaving.push(std::mem::replace(worker, Worker::start(self.sandbox)));
            }
            Fault::Freeze => {
                worker.process.signal(Signal::STOP);
                outage.slots = worker.slots(self.sandbox);
                worker.outage = Some(outage);
            }
            Fault::Cut => {
                worker.fault_proxy.set_cut(true);
                worker.outage = Some(outage);
            }
            Fault::PostgresCrash => unreachable!("it has no single victim"),
        }
    }

    /// Ends the outages that are due. No worker may end by itself.
    fn maintain(&mut self) {
        for worker in &mut self.workers {
            assert!(worker.process.is_running(), "a worker ended by itself: {}", worker.process.stderr());
            if worker.outage.as_ref().is_some_and(|outage| outage.until <= Instant::now()) {
                self.past_freezes.extend(worker.mend());
            }
        }
    }

    fn tend_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !is_done(self) {
            assert!(Instant::now() < deadline, "the run stalled: {}", progress(self.sandbox));
            self.maintain();
            sleep(Duration::from_millis(50));
        }
    }

    /// The most requests that `host` may hold at `moment`.
    fn most_in_flight(&self, host: &str, moment: Instant) -> usize {
        let is_excuse = |freeze: &&Outage| (freeze.since..freeze.until + AFTERMATH).contains(&moment);
        CAP + self.past_freezes.iter().filter(is_excuse).filter_map(|freeze| freeze.slots.get(host)).sum::<usize>()
    }
}

impl Worker {
    /// Waits until it has joined, since a worker that finds no database at its start exits.
    fn start(sandbox: &Sandbox) -> Self {
        let fault_proxy = FaultProxy::to(sandbox.database());
        let mut command = sandbox.command(&format!("worker --concurrency 10 --lease {}", LEASE.as_secs()));
        let process = Process::spawn(command.env("DATABASE_URL", &fault_proxy.url));
        let rows = format!("select count(*) from pgtrawl.workers where name like '%:{}'", process.id());
        wait_until("a worker joined", || sandbox.database().count(&rows) > 0);
        Self { process, fault_proxy, outage: None }
    }

    fn slots(&self, sandbox: &Sandbox) -> HashMap<String, usize> {
        let id = self.process.id();
        let hosts = sandbox.database().sql(&format!("select host from pgtrawl.live_leases where worker like '%:{id}'"));
        let mut slots = HashMap::new();
        hosts.lines().for_each(|host| *slots.entry(host.to_owned()).or_default() += 1);
        slots
    }

    /// Ends its outage, and returns that if it was a freeze.
    fn mend(&mut self) -> Option<Outage> {
        let outage = self.outage.take()?;
        self.fault_proxy.set_cut(false);
        self.process.signal(Signal::CONT);
        (outage.fault == Fault::Freeze).then(|| Outage { until: Instant::now(), ..outage })
    }
}

fn progress(sandbox: &Sandbox) -> String {
    sandbox.database().sql("select json_agg(progress) from pgtrawl.progress")
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let binary = arguments.next().and_then(|path| std::fs::canonicalize(path).ok());
    let mut number = || arguments.next()?.parse::<usize>().ok();
    let (Some(binary), Some(seed), Some(faults)) = (binary, number(), number()) else {
        eprintln!("usage: soak BINARY SEED FAULTS, with the path of pgtrawl and two numbers");
        return ExitCode::from(2);
    };
    let mut random = Rng::with_seed(seed as u64);
    let pages_per_host = faults * PAGES_PER_FAULT / HOSTS;
    let contents: Vec<Pages> = (0..HOSTS).map(|_| mesh(pages_per_host, random.u64(..))).collect();
    let sites = contents.iter().map(|pages| pages.serve(LATENCY_MS)).collect();
    let sandbox = Sandbox::on(binary, Cluster::start().database());
    let soak = Soak { sandbox, contents, sites, pages_per_host, faults };

    println!("seed {seed}, the first night");
    let first = soak.night(&mut random);
    soak.edit_a_tenth(&mut random);
    println!("the second night, after edits to a tenth of the pages");
    if soak.night(&mut random) && first { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Soak {
    sandbox: Sandbox,
    contents: Vec<Pages>,
    sites: Vec<Site>,
    pages_per_host: usize,
    /// In each night.
    faults: usize,
}

impl Soak {
    fn edit_a_tenth(&self, random: &mut Rng) {
        for pages in &self.contents {
            for target in self.targets().filter(|_| random.u8(..10) == 0) {
                pages.set(&target, Response::html([&pages.get(&target).body[..], b"<p>Edited."].concat()));
            }
        }
    }

    fn targets(&self) -> impl Iterator<Item = String> {
        (0..self.pages_per_host).map(|page| format!("/{page}"))
    }

    fn requests(&self) -> usize {
        self.sites.iter().map(Site::requests).sum()
    }

    fn count(&self, rows: &str) -> usize {
        self.sandbox.database().count(&format!("select count(*) from {rows}")) as usize
    }

    /// Whether the night ended whole and polite.
    fn night(&self, random: &mut Rng) -> bool {
        let Self { sandbox, sites, faults, .. } = self;
        sites.iter().for_each(Site::forget);
        let seeds: Vec<String> = sites.iter().map(|site| site.url("/0")).collect();
        // Two hosts can have the same generated page by chance, and a merged copy would count as lost.
        sandbox.ok(&format!("enqueue {} --per-host {CAP} --depth 9 --chunks --keep-duplicates", seeds.join(" ")));

        let began = Instant::now();
        let mut fleet = Fleet::start(sandbox);
        let mut tally = BTreeMap::<Fault, usize>::new();
        let mut with_tasks = 0;
        for number in 1..=*faults {
            fleet.tend_until(|_| self.requests() >= number * REQUESTS_PER_FAULT);
            let fault = Fault::random(random);
            with_tasks += self.count("(select from pgtrawl.tasks limit 1) one");
            // Half of the outages outlast the lease.
            fleet.strike(fault, random.usize(..WORKERS), LEASE.mul_f64(2.0 * random.f64()));
            *tally.entry(fault).or_default() += 1;
        }
        assert!(self.count("pgtrawl.progress where queued + running > 0") > 0, "the run ended before its faults did");
        let mut finalizer = sandbox.start("finalize --wait --out out --json");
        fleet.tend_until(|fleet| !finalizer.is_running() && fleet.workers.iter().all(|worker| worker.outage.is_none()));
        let is_verified = finalizer.finish().exits(0).json()["verified"] == true;
        let lingering = fleet.leaving.iter_mut().filter_map(|worker| worker.process.is_running().then_some(())).count();

        println!("{faults} faults in {:.0} s: {tally:?}", began.elapsed().as_secs_f64());
        println!("tasks were queued or held at {with_tasks} of them; workers that outlived SIGTERM: {lingering}");
        [self.is_whole(), self.was_polite(&fleet), is_verified, lingering == 0] == [true; 4]
    }

    fn is_whole(&self) -> bool {
        let stored = self.sandbox.documents("out");
        let served = self
            .sites
            .iter()
            .zip(&self.contents)
            .flat_map(|(site, pages)| self.targets().map(|target| (site.url(&target), pages.get(&target).body)));
        let lost = served.filter(|(url, body)| stored.get(url).is_none_or(|bytes| bytes != body)).count();
        let doubled = ["page_versions", "document_versions"].map(|versions| {
            self.count(&format!(
                "(select from pgtrawl.{versions} where until is null group by url having count(*) > 1) twice"
            ))
        });
        let texts = self.count("pgtrawl.document_texts");
        let first_chunks = self.count("pgtrawl.chunks where position = 0");
        println!("documents: {}, {lost} lost; pages and documents doubled: {doubled:?}", stored.len());
        println!("texts: {texts}, first chunks: {first_chunks}");
        [stored.len(), texts, first_chunks] == [HOSTS * self.pages_per_host; 3] && lost == 0 && doubled == [0; 2]
    }

    fn was_polite(&self, fleet: &Fleet<'_>) -> bool {
        let hits = self.sites.iter().flat_map(|site| site.hits().into_iter().map(move |hit| (site, hit)));
        let above_cap: Vec<bool> = hits
            .filter(|(_, hit)| hit.beside >= CAP)
            .map(|(site, hit)| hit.beside < fleet.most_in_flight(&site.host, hit.started))
            .collect();
        let unexcused = above_cap.iter().filter(|is_excused| !**is_excused).count();
        println!(
            "requests: {}, of which {} repeated",
            self.requests(),
            self.sites.iter().map(Site::repeats).sum::<usize>()
        );
        println!("above the cap of {CAP}: {} requests, {unexcused} beyond a frozen worker's slots", above_cap.len());
        unexcused == 0
    }
}
