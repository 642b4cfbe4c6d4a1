//! What testcontainers does not offer: a network's gateway, killing, and unplugging.

use std::net::IpAddr;
use std::process::Command;

use pgtrawl_testkit::Process;

/// Runs the client, and returns what it printed.
#[track_caller]
pub(crate) fn docker(arguments: &[&str]) -> String {
    Process::spawn(Command::new("docker").args(arguments)).finish().exits(0).stdout.trim().to_owned()
}

/// A name for a network or project that no other test has.
pub(crate) fn unique_name() -> String {
    format!("pgtrawl-test-{:08x}", fastrand::u32(..))
}

/// This machine's address on a network, at which containers can reach a site that the test serves.
pub(crate) fn gateway(network: &str) -> IpAddr {
    docker(&["network", "inspect", "--format", "{{(index .IPAM.Config 0).Gateway}}", network]).parse().unwrap()
}
