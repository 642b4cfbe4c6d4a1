//! Wall time, CPU and memory, read from `/proc`.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use pgtrawl_testkit::{Cluster, Output, Process};

/// `/proc` counts CPU in these ticks on every Linux.
const TICKS_PER_SECOND: f64 = 100.0;

/// What a command took.
#[derive(Debug)]
pub struct Cost {
    /// Seconds.
    pub wall: f64,
    /// Seconds, of the command and its children.
    pub own_cpu: f64,
    /// Seconds, of Postgres meanwhile.
    pub postgres_cpu: f64,
    /// The command's peak resident memory.
    pub peak_mib: f64,
    /// How it ended.
    pub output: Output,
}

impl Cost {
    /// Seconds, with Postgres's.
    pub fn cpu(&self) -> f64 {
        self.own_cpu + self.postgres_cpu
    }
}

/// Runs `command` to its end. Nothing else may start or end a process meanwhile.
pub fn measure(command: &mut Command, postgres: &Cluster) -> Cost {
    let children_before = cpu_of("self")[1];
    let postgres_before = postgres_cpu(postgres);
    let began = Instant::now();
    let mut process = Process::spawn(command);
    let mut peak_kib = 0.0;
    while process.is_running() {
        let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak_kib = peak.unwrap_or(peak_kib);
        std::thread::sleep((began.elapsed() / 200).clamp(Duration::from_millis(2), Duration::from_millis(20)));
    }
    let wall = began.elapsed().as_secs_f64();
    let output = process.finish();
    let own_cpu = cpu_of("self")[1] - children_before;
    let postgres_cpu = postgres_cpu(postgres) - postgres_before;
    Cost { wall, own_cpu, postgres_cpu, peak_mib: peak_kib / 1024.0, output }
}

/// The middle value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The server, its backends that have ended, and those that run.
fn postgres_cpu(postgres: &Cluster) -> f64 {
    // Backends whose client has just left are neither yet.
    std::thread::sleep(Duration::from_millis(100));
    let pid_file = fs::read_to_string(postgres.file("postmaster.pid")).unwrap();
    let server = pid_file.lines().next().unwrap();
    let is_child = |pid: &String| stat_fields(pid).get(1).is_some_and(|parent| parent == server);
    let running = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    cpu_of(server).iter().sum::<f64>() + running.filter(is_child).map(|pid| cpu_of(&pid)[0]).sum::<f64>()
}

/// A process's own seconds, and those of its children that have ended.
fn cpu_of(pid: &str) -> [f64; 2] {
    let fields = stat_fields(pid);
    let ticks = |at: usize| fields.get(at).map_or(0.0, |field| field.parse().unwrap());
    [11, 13].map(|user| (ticks(user) + ticks(user + 1)) / TICKS_PER_SECOND)
}

/// The fields of `/proc/PID/stat` from the state on.
fn stat_fields(pid: &str) -> Vec<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit_once(')').map(|(_, rest)| rest.split_whitespace().map(str::to_owned).collect()).unwrap_or_default()
}
