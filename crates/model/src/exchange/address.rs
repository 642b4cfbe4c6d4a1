//! Which addresses a seed on the public internet may not lead to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Whether `ip` is loopback, private, link-local or otherwise not on the public internet.
pub fn is_private_ip(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => is_private_v4(ip),
        IpAddr::V6(ip) => match embedded_v4(ip) {
            Some(inner) => is_private_v4(inner),
            // Everything public is global unicast, 2000::/3.
            None => ip.segments()[0] & 0xe000 != 0x2000,
        },
    }
}

/// Whether a URL's host is known to be private without asking DNS.
pub fn is_private_host(host: &str) -> bool {
    literal(host).map_or_else(|| is_localhost(host), is_private_ip)
}

/// Whether a URL's host is this machine.
pub fn is_loopback_host(host: &str) -> bool {
    literal(host).map_or_else(|| is_localhost(host), |ip| ip.to_canonical().is_loopback())
}

fn literal(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_localhost(host: &str) -> bool {
    host == "localhost" || host.ends_with(".localhost")
}

fn is_private_v4(ip: Ipv4Addr) -> bool {
    let reserved = matches!(ip.octets(), [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]);
    reserved || ip.is_private() || ip.is_loopback() || ip.is_link_local()
}

/// The IPv4 address behind a mapped, NAT64 or 6to4 one.
fn embedded_v4(ip: Ipv6Addr) -> Option<Ipv4Addr> {
    match ip.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::WebUrl;

    fn private(host: &str) -> bool {
        is_private_host(WebUrl::parse(&format!("http://{host}/")).unwrap().host())
    }

    #[test]
    fn private_addresses_are_recognised_in_every_spelling() {
        let hosts = "127.0.0.1 127.1 0x7f000001 2130706433 0177.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 \
            169.254.169.254 100.64.0.1 224.0.0.1 255.255.255.255 localhost LOCALHOST. a.localhost [::1] [::] \
            [fe80::1] [fd00::1] [ff02::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::]";
        for host in hosts.split_whitespace() {
            assert!(private(host), "{host}");
        }
    }

    #[test]
    fn public_addresses_and_names_are_not_private() {
        for host in ["8.8.8.8", "172.32.0.1", "100.128.0.1", "[2606:4700::1]", "[::ffff:8.8.8.8]", "example.org"] {
            assert!(!private(host), "{host}");
        }
    }
}
