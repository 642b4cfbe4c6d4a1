//! libpq's `ssl*` parameters. They run on OpenSSL, since rustls refuses certificates that Postgres's manual makes.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{PKey, Private};
use openssl::ssl::{Ssl, SslContext, SslFiletype, SslMethod, SslMode, SslOptions, SslVerifyMode, SslVersion};
use openssl::x509::store::X509Lookup;
use openssl::x509::verify::{X509CheckFlags, X509VerifyFlags};
use openssl::x509::{X509, X509VerifyResult};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_openssl::SslStream;

use super::fault::{Fault, FaultKind};
use crate::StoreError;
use crate::libpq::Settings;

/// Its length, and the code 1234.5679.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];
const VERSIONS: [(&str, SslVersion); 4] = [
    ("TLSv1", SslVersion::TLS1),
    ("TLSv1.1", SslVersion::TLS1_1),
    ("TLSv1.2", SslVersion::TLS1_2),
    ("TLSv1.3", SslVersion::TLS1_3),
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

enum Roots {
    Unchecked,
    System,
    File(PathBuf),
}

pub(super) struct Tls {
    mode: Mode,
    roots: Roots,
    crl: Option<PathBuf>,
    crl_folder: Option<String>,
    /// A certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
    key_password: String,
    sends_name: bool,
    /// Postgres 17's handshake without a request first.
    is_direct: bool,
    versions: [Option<SslVersion>; 2],
}

impl Tls {
    pub(super) fn new(settings: &Settings) -> Result<Self, StoreError> {
        let refuse = |why: &str| Err(StoreError::Setting(why.to_owned()));
        let trusts_system = settings.get("sslrootcert") == Some("system");
        let mode = settings.choice("sslmode", &MODES)?;
        let mode = mode.unwrap_or(if trusts_system { Mode::VerifyFull } else { Mode::Prefer });
        let roots = match settings.file("sslrootcert", ".postgresql/root.crt") {
            _ if trusts_system && mode != Mode::VerifyFull => {
                return refuse("sslrootcert=system needs sslmode=verify-full");
            }
            _ if trusts_system => Roots::System,
            Some(file) if file.exists() || mode >= Mode::VerifyCa => Roots::File(file),
            Some(file) => {
                tracing::warn!("{} does not exist, so the database's certificate is not checked", file.display());
                Roots::Unchecked
            }
            None if mode >= Mode::VerifyCa => Roots::System,
            None => Roots::Unchecked,
        };
        let is_direct = settings.choice("sslnegotiation", &[("postgres", false), ("direct", true)])? == Some(true);
        if is_direct && mode < Mode::Require {
            return refuse("sslnegotiation=direct needs sslmode=require or stronger");
        }
        let sends_certificate = settings.choice("sslcertmode", &[("disable", false), ("allow", true)])? != Some(false);
        let certificate = settings.file("sslcert", ".postgresql/postgresql.crt").filter(|_| sends_certificate);
        let identity = match (certificate, settings.file("sslkey", ".postgresql/postgresql.key")) {
            (Some(certificate), _) if !certificate.exists() => {
                tracing::warn!("{} does not exist, so no certificate is sent to the database", certificate.display());
                None
            }
            (Some(_), None) if mode >= Mode::Require => return refuse("sslcert needs an sslkey"),
            (certificate, key) => certificate.zip(key),
        };
        Ok(Self {
            mode,
            roots,
            crl: settings.file("sslcrl", ".postgresql/root.crl").filter(|file| file.exists()),
            crl_folder: settings.get("sslcrldir").map(str::to_owned),
            identity,
            key_password: settings.get("sslpassword").unwrap_or_default().to_owned(),
            sends_name: settings.number::<i32>("sslsni")? != Some(0),
            is_direct,
            versions: [
                settings.choice("ssl_min_protocol_version", &VERSIONS)?.or(Some(SslVersion::TLS1_2)),
                settings.choice("ssl_max_protocol_version", &VERSIONS)?,
            ],
        })
    }

    /// Whether to ask for TLS, for each try in turn.
    pub(super) fn tries(&self) -> &'static [bool] {
        match self.mode {
            Mode::Disable => &[false],
            Mode::Allow => &[false, true],
            Mode::Prefer => &[true, false],
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => &[true],
        }
    }

    /// Asks the server for TLS. False if it has none and that is acceptable.
    pub(super) async fn request(&self, stream: &mut TcpStream) -> Result<bool, Fault> {
        if self.is_direct {
            return Ok(true);
        }
        stream.write_all(&SSL_REQUEST).await?;
        match stream.read_u8().await? {
            b'S' => Ok(true),
            b'N' if self.mode < Mode::Require => Ok(false),
            b'N' => Err(FaultKind::Tls.because("the server has no TLS, which the URL demands")),
            _ => Err(FaultKind::Unreachable.because("it does not answer as a working Postgres does")),
        }
    }

    pub(super) async fn handshake(&self, stream: TcpStream, host: &str) -> Result<SslStream<TcpStream>, Fault> {
        let mut ssl = Ssl::new(&*self.context()?)?;
        let address = host.parse::<IpAddr>().ok();
        if address.is_none() && self.sends_name {
            ssl.set_hostname(host)?;
        }
        if address.is_none() && self.mode == Mode::VerifyFull {
            ssl.param_mut().set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS);
            ssl.param_mut().set_host(host)?;
        }
        let mut stream = SslStream::new(ssl, stream)?;
        if let Err(error) = Pin::new(&mut stream).connect().await {
            return Err(match stream.ssl().verify_result() {
                flaw if flaw != X509VerifyResult::OK && !matches!(self.roots, Roots::Unchecked) => {
                    FaultKind::Tls.because(format_args!("the server's certificate is refused: {flaw}"))
                }
                _ => FaultKind::Tls.because(format_args!("the TLS handshake failed: {error}")),
            });
        }
        let is_named = |address| stream.ssl().peer_certificate().is_some_and(|it| names_address(&it, address));
        if self.mode == Mode::VerifyFull && !address.is_none_or(is_named) {
            return Err(FaultKind::Tls.because(format_args!("the server's certificate is not for {host}")));
        }
        Ok(stream)
    }

    /// Made for each connection, so that a worker follows certificates that are renewed.
    fn context(&self) -> Result<SslContext, Fault> {
        let mut context = SslContext::builder(SslMethod::tls_client())?;
        // A write that had to wait is repeated from another buffer.
        context.set_mode(SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::ENABLE_PARTIAL_WRITE);
        context.set_options(SslOptions::NO_COMPRESSION);
        context.set_read_ahead(true);
        context.set_min_proto_version(self.versions[0])?;
        context.set_max_proto_version(self.versions[1])?;
        if self.is_direct {
            context.set_alpn_protos(b"\x0apostgresql")?;
        }
        match &self.roots {
            Roots::Unchecked => {}
            Roots::System => context.set_default_verify_paths()?,
            Roots::File(file) => context.set_ca_file(file).map_err(unreadable(file))?,
        }
        if !matches!(self.roots, Roots::Unchecked) {
            context.set_verify(SslVerifyMode::PEER);
        }
        let store = context.cert_store_mut();
        if let Some(file) = &self.crl {
            store.add_lookup(X509Lookup::file())?.load_crl_file(file, SslFiletype::PEM).map_err(unreadable(file))?;
        }
        if let Some(folder) = &self.crl_folder {
            store.add_lookup(X509Lookup::hash_dir())?.add_dir(folder, SslFiletype::PEM)?;
        }
        if self.crl.is_some() || self.crl_folder.is_some() {
            store.set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL)?;
        }
        if let Some((certificate, file)) = &self.identity {
            context.set_certificate_chain_file(certificate).map_err(unreadable(certificate))?;
            context.set_private_key(&*self.key(file)?).map_err(unreadable(file))?;
        }
        Ok(context.build())
    }

    fn key(&self, file: &Path) -> Result<PKey<Private>, Fault> {
        let bytes = std::fs::read(file).map_err(unreadable(file))?;
        PKey::private_key_from_pem_passphrase(&bytes, self.key_password.as_bytes())
            .or_else(|error| PKey::private_key_from_der(&bytes).map_err(|_| error))
            .map_err(unreadable(file))
    }

    /// The client's certificates, and its key without a passphrase.
    pub(super) fn identity_pem(&self) -> Result<Option<[Vec<u8>; 2]>, Fault> {
        let Some((certificate, key)) = &self.identity else { return Ok(None) };
        let chain = std::fs::read(certificate).map_err(unreadable(certificate))?;
        Ok(Some([chain, self.key(key)?.private_key_to_pem_pkcs8()?]))
    }

    pub(super) fn checks_name(&self) -> bool {
        self.mode == Mode::VerifyFull
    }

    /// The root of the server's chain, if the chain was checked.
    pub(super) fn authority(&self, stream: &SslStream<TcpStream>) -> Option<X509> {
        let chain = stream.ssl().verified_chain().filter(|_| !matches!(self.roots, Roots::Unchecked))?;
        chain.iter().last().map(ToOwned::to_owned)
    }
}

/// OpenSSL finds an address only among the certificate's addresses. libpq also takes it from the names.
fn names_address(certificate: &X509, address: IpAddr) -> bool {
    let text = address.to_string();
    let names = certificate.subject_alt_names();
    let octets = match address {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    };
    let names = || names.iter().flatten();
    let common_name = certificate.subject_name().entries_by_nid(Nid::COMMONNAME).next();
    names().any(|name| name.ipaddress() == Some(&octets) || name.dnsname() == Some(&text))
        || (names().all(|name| name.ipaddress().is_none())
            && common_name.is_some_and(|name| name.data().as_slice() == text.as_bytes()))
}

/// The hash of the server's certificate to which SCRAM binds a login (RFC 5929, section 4.1).
pub(super) fn channel_binding(stream: &SslStream<TcpStream>) -> Option<Vec<u8>> {
    let certificate = stream.ssl().peer_certificate()?;
    let digest = match certificate.signature_algorithm().object().nid().signature_algorithms()?.digest {
        Nid::MD5 | Nid::SHA1 => MessageDigest::sha256(),
        other => MessageDigest::from_nid(other)?,
    };
    certificate.digest(digest).ok().map(|hash| hash.to_vec())
}

fn unreadable<E: std::fmt::Display>(file: &Path) -> impl FnOnce(E) -> Fault {
    move |error| FaultKind::Tls.because(format_args!("cannot use {} ({error})", file.display()))
}

impl From<ErrorStack> for Fault {
    fn from(error: ErrorStack) -> Self {
        FaultKind::Tls.because(error)
    }
}
