//! The hosts of a URL, and sockets to them.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpStream, UnixStream, lookup_host};

use crate::StoreError;
use crate::libpq::Settings;

const DEFAULT_PORT: u16 = 5432;
/// Where Debian's libpq and the stock one look when no host is given.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

#[derive(Clone)]
pub(super) struct Server {
    /// A name, an address, or the folder of a socket.
    pub(super) host: String,
    /// Used instead of looking the host up.
    hostaddr: Option<IpAddr>,
    pub(super) port: u16,
}

#[derive(Clone)]
pub(super) enum Address {
    Tcp(SocketAddr),
    Unix(String),
}

impl Server {
    pub(super) fn all_in(settings: &Settings) -> Result<Vec<Self>, StoreError> {
        let hosts = settings.list("host");
        let addresses = settings.list("hostaddr");
        let ports = settings.list("port");
        let count = hosts.len().max(addresses.len()).max(1);
        let fits = |values: &[&str]| values.is_empty() || values.len() == count;
        if !fits(&hosts) || !fits(&addresses) || !(fits(&ports) || ports.len() == 1) {
            return Err(StoreError::Url("its hosts, addresses and ports differ in number".into()));
        }
        let server = |index: usize| {
            let [host, hostaddr, port] = [hosts.get(index), addresses.get(index), ports.get(index).or(ports.first())]
                .map(|value| value.copied().filter(|value| !value.is_empty()));
            let port = port.map_or(Ok(DEFAULT_PORT), str::parse);
            let port = port.map_err(|_| StoreError::Url("its port is no number".into()))?;
            let has_socket = |folder: &&str| Path::new(&socket_in(folder, port)).exists();
            let host = host.or(hostaddr).or_else(|| SOCKET_FOLDERS.into_iter().find(has_socket)).unwrap_or("localhost");
            let hostaddr = hostaddr.map(str::parse).transpose();
            let hostaddr = hostaddr.map_err(|_| StoreError::Url("its hostaddr is no IP address".into()))?;
            Ok(Self { host: host.to_owned(), hostaddr, port })
        };
        (0..count).map(server).collect()
    }

    pub(super) fn in_folder(folder: &Path) -> Self {
        Self { host: folder.to_string_lossy().into_owned(), hostaddr: None, port: DEFAULT_PORT }
    }

    pub(super) fn is_socket(&self) -> bool {
        self.hostaddr.is_none() && self.host.starts_with(['/', '@'])
    }

    /// What the password file calls it.
    pub(super) fn passfile_host(&self) -> &str {
        if SOCKET_FOLDERS.contains(&self.host.as_str()) { "localhost" } else { &self.host }
    }

    pub(super) async fn addresses(&self) -> io::Result<Vec<Address>> {
        Ok(match self.hostaddr {
            Some(address) => vec![Address::Tcp((address, self.port).into())],
            None if self.is_socket() => vec![Address::Unix(socket_in(&self.host, self.port))],
            None => lookup_host((self.host.as_str(), self.port)).await?.map(Address::Tcp).collect(),
        })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn socket_in(folder: &str, port: u16) -> String {
    format!("{folder}/.s.PGSQL.{port}")
}

/// A leading `@` names Linux's abstract namespace.
pub(super) async fn unix_socket(path: &str) -> io::Result<UnixStream> {
    UnixStream::connect(path.strip_prefix('@').map_or_else(|| path.to_owned(), |name| format!("\0{name}"))).await
}

/// How the kernel notices a peer that has gone.
pub(super) struct Keepalive {
    probes: Option<TcpKeepalive>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    user_timeout: Option<Duration>,
}

impl Keepalive {
    /// The defaults are shorter than the system's, under which a dropped connection would hang for hours. 0 asks for those.
    pub(super) fn new(settings: &Settings) -> Result<Self, StoreError> {
        let number = |name, default| settings.number(name).map(|n| Some(n.unwrap_or(default)).filter(|n: &u32| *n > 0));
        let mut probes = TcpKeepalive::new();
        if let Some(seconds) = number("keepalives_idle", 15)? {
            probes = probes.with_time(Duration::from_secs(seconds.into()));
        }
        if let Some(seconds) = number("keepalives_interval", 0)? {
            probes = probes.with_interval(Duration::from_secs(seconds.into()));
        }
        if let Some(count) = number("keepalives_count", 0)? {
            probes = probes.with_retries(count);
        }
        let user_timeout = number("tcp_user_timeout", 60_000)?.map(|ms| Duration::from_millis(ms.into()));
        Ok(Self { probes: number("keepalives", 1)?.map(|_| probes), user_timeout })
    }

    pub(super) async fn tcp_socket(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        if let Some(probes) = &self.probes {
            SockRef::from(&stream).set_tcp_keepalive(probes)?;
        }
        #[cfg(target_os = "linux")]
        SockRef::from(&stream).set_tcp_user_timeout(self.user_timeout)?;
        Ok(stream)
    }
}
