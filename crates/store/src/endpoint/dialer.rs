//! Tries a URL's hosts, their addresses and the choices of `sslmode`, in libpq's order.

use std::path::{Path, PathBuf};
use std::time::Duration;

use openssl::x509::X509;
use tokio_postgres::Config;
use tokio_postgres::config::ChannelBinding;

use super::fault::{Fault, FaultKind};
use super::methods::Methods;
use super::server::{Address, Keepalive, Server, unix_socket};
use super::session::Session;
use super::tls::{Tls, channel_binding};
use super::wire::Wire;
use crate::StoreError;
use crate::libpq::{Settings, saved_password};

/// libpq would wait for ever.
const DEFAULT_TIMEOUT_S: i64 = 10;
const IS_STANDBY: &str = "pg_is_in_recovery()";
/// For each `target_session_attrs`, what a server must satisfy, from the first choice to the last.
const TARGETS: [(&str, &[Option<&str>]); 6] = [
    ("any", &[None]),
    ("read-write", &[Some("current_setting('transaction_read_only') = 'off'")]),
    ("read-only", &[Some("current_setting('transaction_read_only') = 'on'")]),
    ("primary", &[Some("not pg_is_in_recovery()")]),
    ("standby", &[Some(IS_STANDBY)]),
    ("prefer-standby", &[Some(IS_STANDBY), None]),
];
const BINDINGS: [(&str, ChannelBinding); 3] =
    [("disable", ChannelBinding::Disable), ("prefer", ChannelBinding::Prefer), ("require", ChannelBinding::Require)];

pub(super) struct Dialer {
    servers: Vec<Server>,
    shuffles: bool,
    targets: &'static [Option<&'static str>],
    /// For each address, until the login is over.
    timeout: Duration,
    keepalive: Keepalive,
    pub(super) tls: Tls,
    methods: Methods,
    login: Config,
    passfile: Option<PathBuf>,
}

/// A way to a server.
pub(super) struct Route {
    pub(super) server: Server,
    pub(super) address: Address,
    asks_for_tls: bool,
    /// With the password for this server.
    pub(super) login: Config,
    pub(super) is_encrypted: bool,
    /// The authority that vouched for the server's certificate, if that was checked.
    pub(super) authority: Option<X509>,
}

impl Dialer {
    pub(super) fn new(settings: &Settings) -> Result<Self, StoreError> {
        let servers = Server::all_in(settings)?;
        // These demand what pgtrawl cannot give, so they are not ignored.
        settings.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        if settings.get("requirepeer").is_some() && servers.iter().any(Server::is_socket) {
            return Err(StoreError::Setting("pgtrawl cannot check requirepeer".into()));
        }
        let own_name = || {
            let name = whoami::username().or_else(|_| std::env::var("USER"));
            name.map_err(|_| StoreError::Url("it names no user, and this process's account has no name".into()))
        };
        let user = settings.get("user").map_or_else(own_name, |user| Ok(user.to_owned()))?;
        let application = settings.get("application_name").or(settings.get("fallback_application_name"));
        let mut login = Config::new();
        login.dbname(settings.get("dbname").unwrap_or(&user)).user(&user);
        login.application_name(application.unwrap_or("pgtrawl"));
        login.channel_binding(settings.choice("channel_binding", &BINDINGS)?.unwrap_or(ChannelBinding::Prefer));
        settings.get("options").map(|options| login.options(options));
        settings.get("password").map(|password| login.password(password));
        Ok(Self {
            servers,
            shuffles: settings.choice("load_balance_hosts", &[("disable", false), ("random", true)])? == Some(true),
            targets: settings.choice("target_session_attrs", &TARGETS)?.unwrap_or(&[None]),
            timeout: match settings.number("connect_timeout")?.unwrap_or(DEFAULT_TIMEOUT_S) {
                ..=0 => Duration::MAX,
                seconds => Duration::from_secs(seconds.unsigned_abs().max(2)),
            },
            keepalive: Keepalive::new(settings)?,
            tls: Tls::new(settings)?,
            methods: Methods::new(settings)?,
            login,
            passfile: settings.file("passfile", ".pgpass"),
        })
    }

    /// Not a setting, in which a comma would split the path.
    pub(super) fn at_socket(self, folder: &Path) -> Self {
        Self { servers: vec![Server::in_folder(folder)], passfile: None, ..self }
    }

    /// For messages: no credentials.
    pub(super) fn place(&self) -> String {
        let servers: Vec<String> = self.servers.iter().map(Server::to_string).collect();
        format!("{}/{}", servers.join(","), self.login.get_dbname().unwrap_or_default())
    }

    pub(super) async fn connect(&self) -> Result<(Session, Route), Fault> {
        let mut servers = self.servers.clone();
        if self.shuffles {
            fastrand::shuffle(&mut servers);
        }
        let mut kind = FaultKind::Unreachable;
        let mut causes = Vec::new();
        'search: for target in self.targets {
            causes.clear();
            for server in &servers {
                let fault = match self.try_server(server, *target).await {
                    Ok(connected) => return Ok(connected),
                    Err(fault) => fault,
                };
                causes.push(if servers.len() > 1 { format!("{server}: {fault}") } else { fault.cause });
                kind = fault.kind;
                if !goes_on_after(kind) {
                    break 'search;
                }
            }
        }
        Err(kind.because(causes.join("; ")))
    }

    async fn try_server(&self, server: &Server, target: Option<&str>) -> Result<(Session, Route), Fault> {
        let mut addresses = self.in_time(async { Ok(server.addresses().await?) }).await?;
        if self.shuffles {
            fastrand::shuffle(&mut addresses);
        }
        let mut fault = FaultKind::Unreachable.because("its name has no address");
        for address in addresses {
            let route = Route {
                server: server.clone(),
                address,
                asks_for_tls: false,
                login: self.login_at(server),
                is_encrypted: false,
                authority: None,
            };
            match self.in_time(self.try_address(route, target)).await {
                Err(next) if goes_on_after(next.kind) => fault = next,
                settled => return settled,
            }
        }
        Err(fault)
    }

    async fn try_address(&self, mut route: Route, target: Option<&str>) -> Result<(Session, Route), Fault> {
        let tries = if matches!(route.address, Address::Unix(_)) { &[false] } else { self.tls.tries() };
        route.asks_for_tls = tries[0];
        let session = match (self.log_in(&mut route).await, tries.get(1)) {
            // pg_hba.conf may admit only the other kind of connection.
            (Err(first), Some(&other)) if matches!(first.kind, FaultKind::Tls | FaultKind::Login) => {
                route.asks_for_tls = other;
                self.log_in(&mut route).await.map_err(|second| match second {
                    second if second.cause == first.cause => second,
                    second => second.kind.because(format_args!("{first}; on a second try, {second}")),
                })?
            }
            (session, _) => session?,
        };
        if let Some(condition) = target
            && session.query_typed(&format!("select where {condition}"), &[]).await?.is_empty()
        {
            return Err(FaultKind::WrongRole.because("it is not the kind of server that is asked for"));
        }
        Ok((session, route))
    }

    async fn log_in(&self, route: &mut Route) -> Result<Session, Fault> {
        let wire = self.open(route).await?;
        Session::log_in(wire, route.login.clone()).await
    }

    async fn open(&self, route: &mut Route) -> Result<Wire, Fault> {
        let mut methods = self.methods.clone();
        methods.has_password = route.login.get_password().is_some();
        let mut stream = match &route.address {
            Address::Unix(path) => return Ok(Wire::new(unix_socket(path).await?, None, methods)),
            Address::Tcp(address) => self.keepalive.tcp_socket(*address).await?,
        };
        route.is_encrypted = route.asks_for_tls && self.tls.request(&mut stream).await?;
        if !route.is_encrypted {
            return Ok(Wire::new(stream, None, methods));
        }
        let stream = self.tls.handshake(stream, &route.server.host).await?;
        route.authority = self.tls.authority(&stream);
        let binding = channel_binding(&stream);
        Ok(Wire::new(stream, binding, methods))
    }

    /// The password file is read each time, so that a worker follows a password that is changed.
    fn login_at(&self, server: &Server) -> Config {
        let mut login = self.login.clone();
        if let Some(file) = self.passfile.as_deref().filter(|_| login.get_password().is_none()) {
            let [database, user] = [self.login.get_dbname(), self.login.get_user()].map(Option::unwrap_or_default);
            let port = server.port.to_string();
            let saved = |host| saved_password(file, [host, &port, database, user]);
            saved(server.passfile_host()).or_else(|| saved(&server.host)).map(|password| login.password(password));
        }
        login
    }

    async fn in_time<T>(&self, step: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        let late = |_| FaultKind::Unreachable.because("it did not answer within connect_timeout");
        tokio::time::timeout(self.timeout, step).await.map_err(late)?
    }
}

/// A server that answers and refuses ends the search.
fn goes_on_after(kind: FaultKind) -> bool {
    matches!(kind, FaultKind::Unreachable | FaultKind::WrongRole)
}
