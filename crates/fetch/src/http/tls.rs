//! TLS by the system's OpenSSL, set up to accept the servers that curl accepts.

use std::error::Error;
use std::net::IpAddr;
use std::path::Path;
use std::pin::Pin;
use std::sync::OnceLock;
use std::{env, fs};

use openssl::error::ErrorStack;
use openssl::nid::Nid;
use openssl::pkey::{PKey, Private};
use openssl::ssl::{Ssl, SslContext, SslMethod, SslMode, SslOptions, SslVerifyMode, SslVersion};
use openssl::x509::verify::{X509CheckFlags, X509VerifyFlags};
use openssl::x509::{X509, X509StoreContextRef, X509VerifyResult};
use pgtrawl_model::ClientCertificate;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_openssl::SslStream;

pub(crate) const BUNDLE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
/// OpenSSL's numbers, which the bindings do not name.
const IGNORE_UNEXPECTED_EOF: SslOptions = SslOptions::from_bits_retain(1 << 7);
const IP_ADDRESS_MISMATCH: i32 = 64;
const WRONG_VERSION_NUMBER: i32 = 267;
const HANDSHAKE_FAILURE: i32 = 1040;
const ISSUER_ERRORS: [i32; 5] = [2, 18, 19, 20, 21];
/// The alerts from `bad_certificate` to `certificate_unknown`, `unknown_ca` and `certificate_required`.
const CERTIFICATE_ALERTS: [i32; 7] = [1042, 1043, 1044, 1045, 1046, 1048, 1116];

/// A variable that names no bundle of authorities.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the certificates that {variable} names: {cause}; point it at a PEM file, or unset it")]
pub struct BundleError {
    variable: &'static str,
    cause: String,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum TlsError {
    #[error("its certificate is not trusted ({}); {}", .0.error_string(), advice(*.0))]
    Untrusted(X509VerifyResult),
    #[error("cannot use the client certificate: {0}; check client-cert and client-key on every worker")]
    Identity(String),
    #[error("the TLS handshake failed")]
    Handshake(#[from] openssl::ssl::Error),
    #[error("cannot set up TLS")]
    Setup(#[from] ErrorStack),
}

pub(super) struct Tls {
    bundles: Vec<X509>,
    /// Made on first use, since reading the system's authorities takes longer than a small crawl.
    context: OnceLock<Result<SslContext, ErrorStack>>,
}

impl Tls {
    /// Trusts the system's authorities (or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`), and any bundle named for
    /// Python or curl.
    pub(super) fn from_env() -> Result<Self, BundleError> {
        let mut bundles = Vec::new();
        for variable in BUNDLE_VARIABLES {
            let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) else { continue };
            let pem = fs::read(path).map_err(|cause| BundleError { variable, cause: cause.to_string() })?;
            // This one is read with the system's.
            if variable != BUNDLE_VARIABLES[0] {
                bundles.extend(
                    X509::stack_from_pem(&pem).map_err(|cause| BundleError { variable, cause: describe(&cause) })?,
                );
            }
        }
        Ok(Self { bundles, context: OnceLock::new() })
    }

    pub(super) async fn connect<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
        host: &str,
        offers_http2: bool,
        identity: Option<&ClientCertificate>,
    ) -> Result<SslStream<S>, TlsError> {
        let mut session = Ssl::new(self.context.get_or_init(|| self.new_context()).as_ref().map_err(Clone::clone)?)?;
        session.set_alpn_protos(if offers_http2 { b"\x02h2\x08http/1.1" } else { b"\x08http/1.1" })?;
        let host = host.trim_matches(['[', ']']).trim_end_matches('.');
        if let Ok(address) = host.parse() {
            session.param_mut().set_ip(address)?;
            session.set_verify_callback(SslVerifyMode::PEER, move |is_good, check| {
                is_good || is_common_name(check, address)
            });
        } else {
            session.set_hostname(host)?;
            session.param_mut().set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS);
            session.param_mut().set_host(host)?;
        }
        if let Some(identity) = identity {
            let (certificate, issuers, key) = read_identity(identity).map_err(TlsError::Identity)?;
            session.set_certificate(&certificate)?;
            session.set_private_key(&key)?;
            issuers.into_iter().try_for_each(|issuer| session.add_chain_cert(issuer))?;
        }
        let mut stream = SslStream::new(session, stream)?;
        match Pin::new(&mut stream).connect().await {
            Ok(()) => Ok(stream),
            Err(error) if stream.ssl().verify_result() == X509VerifyResult::OK => Err(error.into()),
            Err(_) => Err(TlsError::Untrusted(stream.ssl().verify_result())),
        }
    }

    fn new_context(&self) -> Result<SslContext, ErrorStack> {
        let mut context = SslContext::builder(SslMethod::tls_client())?;
        context.set_verify(SslVerifyMode::PEER);
        context.set_min_proto_version(Some(SslVersion::TLS1_2))?;
        // HTTP notices a cut body by itself wherever a length is given, and elsewhere many servers just hang up.
        context.set_options(SslOptions::ALL | SslOptions::NO_COMPRESSION | IGNORE_UNEXPECTED_EOF);
        context.set_mode(SslMode::AUTO_RETRY | SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::ENABLE_PARTIAL_WRITE);
        context.set_read_ahead(true);
        // An intermediate authority, or the server's own certificate, may be what the operator trusts.
        context.verify_param_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
        let system = rustls_native_certs::load_native_certs();
        system.errors.iter().for_each(|error| tracing::debug!(%error, "some authorities cannot be read"));
        let system = system.certs.iter().filter_map(|der| X509::from_der(der).ok());
        system.chain(self.bundles.iter().cloned()).try_for_each(|root| context.cert_store_mut().add_cert(root))?;
        Ok(context.build())
    }
}

/// Whether `error` is a server's word that it wants a client certificate, or another one.
pub(super) fn is_certificate_alert(error: &(dyn Error + 'static)) -> bool {
    let is_alert = |error: &openssl::error::Error| CERTIFICATE_ALERTS.contains(&error.reason_code());
    error.downcast_ref::<ErrorStack>().is_some_and(|stack| stack.errors().iter().any(is_alert))
}

/// What a failed handshake most often means, where OpenSSL's words do not say.
pub(super) fn likely_cause(stack: &ErrorStack) -> Option<&'static str> {
    stack.errors().iter().find_map(|error| match error.reason_code() {
        HANDSHAKE_FAILURE => Some("it may want a client-cert, or speak only outdated TLS"),
        WRONG_VERSION_NUMBER => Some("that port seems to speak plain HTTP"),
        _ => None,
    })
}

/// OpenSSL's reason, without its source files and line numbers.
pub(super) fn describe(stack: &ErrorStack) -> String {
    stack.errors().iter().find_map(openssl::error::Error::reason).unwrap_or("no reason given").to_owned()
}

fn advice(verdict: X509VerifyResult) -> &'static str {
    if ISSUER_ERRORS.contains(&verdict.as_raw()) {
        "to trust a private authority, set SSL_CERT_FILE"
    } else {
        "check the host's name and this machine's clock, or tell the site's owner"
    }
}

/// OpenSSL looks for a name in the subject of a certificate that has no others, but not for an address. curl does.
fn is_common_name(check: &mut X509StoreContextRef, address: IpAddr) -> bool {
    let certificate = check.current_cert().filter(|certificate| certificate.subject_alt_names().is_none());
    let name = certificate.and_then(|certificate| certificate.subject_name().entries_by_nid(Nid::COMMONNAME).last());
    let is_named = name.is_some_and(|name| name.data().as_slice() == address.to_string().as_bytes());
    let is_good = is_named && check.error().as_raw() == IP_ADDRESS_MISMATCH;
    if is_good {
        check.set_error(X509VerifyResult::OK);
    }
    is_good
}

/// Read for each connection, so that a worker outlives the certificate's renewal.
fn read_identity(
    ClientCertificate { cert, key }: &ClientCertificate,
) -> Result<(X509, Vec<X509>, PKey<Private>), String> {
    let read = |path: &Path| fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()));
    let mut chain = X509::stack_from_pem(&read(cert)?).unwrap_or_default().into_iter();
    let certificate = chain.next().ok_or_else(|| format!("{} holds no certificate in PEM", cert.display()))?;
    // The callback keeps OpenSSL from asking the terminal for a passphrase.
    let private = PKey::private_key_from_pem_callback(&read(key)?, |_| Ok(0));
    let private = private.map_err(|_| format!("{} holds no key in PEM, or one with a passphrase", key.display()))?;
    if !certificate.public_key().is_ok_and(|public| public.public_eq(&private)) {
        return Err(format!("{} is not the key of {}", key.display(), cert.display()));
    }
    Ok((certificate, chain.collect(), private))
}
