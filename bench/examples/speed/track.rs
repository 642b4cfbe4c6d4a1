//! Measures commands on a Postgres of their own, with what they write to its log.

use std::path::PathBuf;

use pgtrawl_bench::Cost;
use pgtrawl_testkit::{Cluster, Sandbox};

use crate::Bench;

pub(crate) struct Lap {
    pub(crate) cost: Cost,
    pub(crate) wal_mb: f64,
}

/// The server is its own, so that no autovacuum of an earlier lap's database runs beside this one.
pub(crate) struct Track {
    pub(crate) sandbox: Sandbox,
    pub(crate) bench: Bench,
}

impl Track {
    pub(crate) fn new(binary: impl Into<PathBuf>) -> Self {
        let bench = Bench { binary: binary.into(), postgres: Cluster::start() };
        Self { sandbox: bench.sandbox(), bench }
    }

    pub(crate) fn lap(&self, command: &str) -> Lap {
        self.bench.settle(&self.sandbox);
        let written = || self.sandbox.database().count("select pg_current_wal_lsn() - '0/0'") as f64 / 1e6;
        let before = written();
        let cost = self.bench.pgtrawl(&self.sandbox, &format!("{command} --json"));
        Lap { cost, wal_mb: written() - before }
    }

    pub(crate) fn database_mb(&self) -> f64 {
        self.sandbox.database().count("select pg_database_size(current_database())") as f64 / 1e6
    }
}
