//! `NO_PROXY`, as curl reads it.

use std::net::IpAddr;

use ipnet::IpNet;
use pgtrawl_sources::redact;

#[derive(Debug, Default)]
pub(super) struct NoProxy {
    is_everything: bool,
    /// Each covers its subdomains too.
    domains: Vec<String>,
    /// For hosts that are written as addresses. No name is resolved to compare it.
    networks: Vec<IpNet>,
}

impl NoProxy {
    /// The list, and a warning for each entry that can match nothing.
    pub(super) fn parse(list: &str) -> (Self, Vec<String>) {
        let mut parsed = Self { is_everything: list == "*", ..Self::default() };
        let mut faults = Vec::new();
        for entry in list.split([',', ' ', '\t']).filter(|entry| !entry.is_empty() && list != "*") {
            if let Some(network) = entry.parse().ok().or_else(|| entry.parse::<IpAddr>().ok().map(IpNet::from)) {
                parsed.networks.push(network);
            } else if let Some(advice) = advice(entry) {
                faults.push(format!("'{}' can match no host; {advice}", redact(entry)));
            } else {
                parsed.domains.push(entry.trim_matches('.').to_ascii_lowercase());
            }
        }
        (parsed, faults)
    }

    /// `host` is in lower case, as a URL has it.
    pub(super) fn matches(&self, host: &str) -> bool {
        let covers = |domain: &String| {
            let head = host.trim_end_matches('.').strip_suffix(domain.as_str());
            head.is_some_and(|head| head.is_empty() || head.ends_with('.'))
        };
        self.is_everything
            || match host.trim_matches(['[', ']']).parse::<IpAddr>() {
                Ok(address) => self.networks.iter().any(|network| network.contains(&address)),
                Err(_) => self.domains.iter().any(covers),
            }
    }
}

fn advice(entry: &str) -> Option<&'static str> {
    if entry == "*" {
        Some("* works only as the whole value")
    } else if entry.chars().all(|c| c.is_ascii_digit() || ".*/".contains(c)) {
        Some("write a range of addresses as 10.0.0.0/8")
    } else if entry.contains('*') {
        Some("leave out the *, since a name covers its subdomains")
    } else if entry.contains([';', '|']) {
        Some("separate the entries with commas")
    } else if !entry.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
        Some("write a name or an address alone, without a scheme, brackets, quotes, a port or a path")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_covers_its_subdomains_and_a_range_its_addresses() {
        let (list, faults) = NoProxy::parse(".A.org, b.org.,10.0.0.0/8 ::1,,");
        assert_eq!(faults, [""; 0]);
        assert!(["a.org", "x.a.org.", "x.y.b.org", "10.1.2.3", "[::1]"].iter().all(|host| list.matches(host)));
        assert!(!["nota.org", "a.org.uk", "11.0.0.1", "[::2]"].iter().any(|host| list.matches(host)));
        assert!(NoProxy::parse("*").0.matches("a.org"));
    }

    #[test]
    fn each_entry_that_can_match_nothing_is_named() {
        let (list, faults) = NoProxy::parse("*.a.org,x.a.org:8080,http://x.a.org,10.*,10.0.,[::1],x.a.org;b.org,*");
        assert_eq!(faults.len(), 8);
        assert!(!["x.a.org", "10.0.0.1", "[::1]"].iter().any(|host| list.matches(host)));
    }
}
