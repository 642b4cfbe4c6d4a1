//! Notes whether each seed's host is public. It is settled once, so that DNS cannot change it during a run.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use pgtrawl_model::{Reach, Seed, is_private_host, is_private_ip};
use pgtrawl_sources::profile_of;
use tokio::net::lookup_host;
use tokio::time::timeout;

const LOOKUPS_AT_ONCE: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(5);

/// Sets every seed's [`Reach`].
pub async fn locate(seeds: &mut [Seed]) {
    let hosts: HashSet<String> = seeds.iter().filter_map(|seed| profile_of(seed).host).collect();
    let lookups = stream::iter(hosts).map(|host| async move {
        let reach = reach_of(&host).await;
        (host, reach)
    });
    let reaches: HashMap<String, Reach> = lookups.buffer_unordered(LOOKUPS_AT_ONCE).collect().await;
    for seed in seeds {
        seed.reach = profile_of(seed).host.map_or(Reach::Private, |host| reaches[&host]);
    }
}

async fn reach_of(host: &str) -> Reach {
    if is_private_host(host) {
        return Reach::Private;
    }
    let Ok(Ok(mut addresses)) = timeout(TIMEOUT, lookup_host((host.trim_matches(['[', ']']), 0))).await else {
        return Reach::Unresolved;
    };
    if addresses.all(|address| is_private_ip(address.ip())) { Reach::Private } else { Reach::Public }
}
