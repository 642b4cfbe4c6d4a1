//! Keeps a public seed's requests off private addresses. The resolver checks them, so DNS cannot change after the check.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use pgtrawl_model::{is_private_host, is_private_ip};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::net::lookup_host;

use super::clients::lock;

#[derive(Debug, thiserror::Error)]
#[error("{0} is a private address, and the seed is public; pass --allow-private if that is intended")]
pub(crate) struct PrivateAddress(String);

pub(crate) struct Guard {
    pub(crate) has_proxy: bool,
}

/// Resolves the names of one route: its host's, and its proxy's.
#[derive(Clone)]
pub(super) struct Resolver {
    /// The operator's own proxy may be on any address, so only this name is held to public ones.
    guarded_host: Option<String>,
    /// The address that answered last. It is tried first, so that a dead one is waited for only once.
    preferred: Arc<Mutex<Option<IpAddr>>>,
}

impl Guard {
    /// Checks what never reaches the resolver: a literal address, or a name that a proxy would resolve.
    pub(crate) async fn check(&self, host: &str) -> Result<(), PrivateAddress> {
        if is_private_host(host) {
            return Err(PrivateAddress(host.to_owned()));
        }
        if !self.has_proxy {
            return Ok(());
        }
        // A name that only the proxy can resolve is the proxy's to judge.
        lookup_host((host, 0)).await.map_or(Ok(()), |addresses| public_only(host, addresses).map(drop))
    }

    /// The addresses at which another program may reach `host`. None if it is for a proxy to resolve.
    pub(crate) async fn addresses(&self, host: &str) -> Result<Vec<SocketAddr>, String> {
        match lookup_host((host, 0)).await {
            Ok(found) => public_only(host, found).map_err(|refusal| refusal.to_string()),
            Err(_) if self.has_proxy => Ok(Vec::new()),
            Err(error) => Err(format!("cannot resolve {host}: {error}")),
        }
    }
}

impl Resolver {
    pub(super) fn new(guarded_host: Option<String>) -> Self {
        Self { guarded_host, preferred: Arc::default() }
    }

    pub(super) fn prefer(&self, address: IpAddr) {
        *lock(&self.preferred) = Some(address);
    }
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let is_guarded = self.guarded_host.as_deref() == Some(name.as_str());
        let preferred = *lock(&self.preferred);
        Box::pin(async move {
            let found = lookup_host((name.as_str(), 0)).await?;
            let mut addresses = if is_guarded { public_only(name.as_str(), found)? } else { found.collect() };
            addresses.sort_by_key(|address| Some(address.ip()) != preferred);
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

fn public_only(host: &str, found: impl IntoIterator<Item = SocketAddr>) -> Result<Vec<SocketAddr>, PrivateAddress> {
    let public: Vec<SocketAddr> = found.into_iter().filter(|address| !is_private_ip(address.ip())).collect();
    if public.is_empty() { Err(PrivateAddress(host.to_owned())) } else { Ok(public) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_reached_only_at_its_public_addresses() {
        let [private, public]: [SocketAddr; 2] = ["10.0.0.1:0", "8.8.8.8:0"].map(|text| text.parse().unwrap());
        assert_eq!(public_only("a.org", [private, public]).unwrap(), [public]);
        assert!(public_only("a.org", [private]).is_err());
    }

    #[test]
    fn a_private_literal_is_refused_without_any_lookup() {
        let guard = Guard { has_proxy: false };
        let verdict =
            |host| futures_util::FutureExt::now_or_never(guard.check(host)).unwrap().map_err(|error| error.to_string());
        assert!(verdict("192.168.0.1").unwrap_err().contains("--allow-private") && verdict("localhost").is_err());
        assert_eq!(verdict("example.org"), Ok(()));
    }
}
