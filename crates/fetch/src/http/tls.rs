//! The authorities that are trusted, and the client certificates that are shown.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::{env, fs};

use native_tls::{Certificate, Protocol, TlsConnector};
use openssl::pkey::PKey;
use openssl::x509::X509;
use pgtrawl_model::ClientCertificate;

use super::clients::lock;
use super::failure::SendError;

pub(crate) const BUNDLE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/// A variable that names no bundle of authorities.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the certificates that {variable} names: {cause}; point it at a PEM file, or unset it")]
pub struct BundleError {
    variable: &'static str,
    cause: std::io::Error,
}

/// A client certificate's files as they are now, so that a renewal leads to new connections.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    files: ClientCertificate,
    chain: Vec<u8>,
    key: Vec<u8>,
}

/// Connectors are shared, since reading authorities takes longer than a small crawl.
pub(super) struct Tls {
    /// The bundles that are named for Python or curl, in PEM.
    extra_bundles: Vec<Vec<u8>>,
    /// By client certificate, and by whether HTTP/2 is offered.
    connectors: Mutex<HashMap<(Option<Identity>, bool), TlsConnector>>,
}

impl Tls {
    pub(super) fn from_env() -> Result<Self, BundleError> {
        let read = |variable| {
            let path = env::var_os(variable).filter(|path| !path.is_empty());
            path.map(fs::read).transpose().map_err(|cause| BundleError { variable, cause })
        };
        let [system, python, curl] = BUNDLE_VARIABLES.map(read);
        let system = system?;
        let mut extra_bundles: Vec<Vec<u8>> = [python?, curl?].into_iter().flatten().collect();
        // All three variables often name one file.
        extra_bundles.dedup();
        extra_bundles.retain(|bundle| Some(bundle) != system.as_ref());
        Ok(Self { extra_bundles, connectors: Mutex::default() })
    }

    pub(super) fn connector(&self, identity: Option<&Identity>, offers_http2: bool) -> Result<TlsConnector, SendError> {
        let key = (identity.cloned(), offers_http2);
        let mut connectors = lock(&self.connectors);
        if let Some(connector) = connectors.get(&key) {
            return Ok(connector.clone());
        }
        let mut builder = TlsConnector::builder();
        builder.min_protocol_version(Some(Protocol::Tlsv12));
        builder.request_alpns(if offers_http2 { &["h2", "http/1.1"] } else { &["http/1.1"] });
        // native-tls would trust the system's authorities beside those that these variables name.
        if ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| env::var_os(name).is_some_and(|path| !path.is_empty())) {
            builder.disable_built_in_roots(true);
            let named = rustls_native_certs::load_native_certs();
            named.errors.iter().for_each(|error| tracing::debug!(%error, "some authorities cannot be read"));
            for authority in named.certs.iter().filter_map(|der| Certificate::from_der(der).ok()) {
                builder.add_root_certificate(authority);
            }
        }
        for bundle in &self.extra_bundles {
            for authority in Certificate::stack_from_pem(bundle).map_err(SendError::Authorities)? {
                builder.add_root_certificate(authority);
            }
        }
        if let Some(identity) = identity {
            builder.identity(identity.parse().map_err(SendError::Identity)?);
            let is_replaced = |older: &Identity| older.files == identity.files && older != identity;
            connectors.retain(|(older, _), _| !older.as_ref().is_some_and(is_replaced));
        }
        let connector = builder.build().map_err(SendError::Authorities)?;
        connectors.insert(key, connector.clone());
        Ok(connector)
    }
}

/// reqwest needs a connector even for plain HTTP. This one trusts nobody.
pub(super) fn unused_connector() -> Result<TlsConnector, SendError> {
    static UNUSED: OnceLock<TlsConnector> = OnceLock::new();
    if let Some(connector) = UNUSED.get() {
        return Ok(connector.clone());
    }
    let connector = TlsConnector::builder().disable_built_in_roots(true).build().map_err(SendError::Authorities)?;
    Ok(UNUSED.get_or_init(|| connector).clone())
}

/// Spares each run a tenth of a second or more. native-tls parses the system's authorities twice for every connector, even
/// one that discards them: where OpenSSL looks, and where it first found them itself. So the first connector is made while
/// the variable names an empty file. Later ones then parse them once.
///
/// # Safety
///
/// The process must have no other thread yet.
#[expect(unsafe_code, reason = "native-tls has no setting for this but the environment")]
pub unsafe fn prepare_tls() {
    let [variable, ..] = BUNDLE_VARIABLES;
    let named = env::var_os(variable);
    // SAFETY: no other thread reads the environment.
    unsafe { env::set_var(variable, "/dev/null") };
    let made = unused_connector();
    match named {
        // SAFETY: as above.
        Some(path) => unsafe { env::set_var(variable, path) },
        // SAFETY: as above.
        None => unsafe { env::remove_var(variable) },
    }
    if let Err(error) = made {
        tracing::debug!(?error, "each request will report this");
    }
}

impl Identity {
    pub(super) fn read(files: &ClientCertificate) -> Result<Self, SendError> {
        let read = |path: &Path| {
            fs::read(path).map_err(|cause| SendError::Identity(format!("cannot read {}: {cause}", path.display())))
        };
        Ok(Self { files: files.clone(), chain: read(&files.cert)?, key: read(&files.key)? })
    }

    /// native-tls takes only a bare PKCS #8 key, so OpenSSL converts the other forms.
    fn parse(&self) -> Result<native_tls::Identity, String> {
        let cert_path = self.files.cert.display();
        let key_path = self.files.key.display();
        let certificate =
            X509::from_pem(&self.chain).map_err(|_| format!("{cert_path} holds no certificate in PEM"))?;
        // The callback keeps OpenSSL from asking the terminal for a passphrase.
        let key = PKey::private_key_from_pem_callback(&self.key, |_| Ok(0))
            .map_err(|_| format!("{key_path} holds no key in PEM, or one with a passphrase"))?;
        if !certificate.public_key().is_ok_and(|public| public.public_eq(&key)) {
            return Err(format!("{key_path} is not the key of {cert_path}"));
        }
        let pkcs8 = key.private_key_to_pem_pkcs8().map_err(|error| error.to_string())?;
        native_tls::Identity::from_pkcs8(&self.chain, &pkcs8).map_err(|error| error.to_string())
    }
}
