//! libpq's `sslmode`, on rustls.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::endpoint::Settings;
use crate::StoreError;

pub(super) fn connector(settings: &Settings) -> Result<(SslMode, MakeRustlsConnect), StoreError> {
    let root_file = settings.get("sslrootcert").filter(|path| *path != "system");
    let mode = settings.get("sslmode").map_or_else(|| "prefer".to_owned(), |mode| mode.to_ascii_lowercase());
    let (ssl_mode, checks_chain) = match mode.as_str() {
        "disable" => (SslMode::Disable, false),
        "allow" | "prefer" => (SslMode::Prefer, false),
        "require" => (SslMode::Require, root_file.is_some()),
        "verify-ca" | "verify-full" => (SslMode::Require, true),
        _ => {
            return Err(StoreError::Url(
                "its sslmode is not disable, prefer, require, verify-ca or verify-full".into(),
            ));
        }
    };
    let mut roots = RootCertStore::empty();
    match root_file {
        _ if !checks_chain => (0, 0),
        Some(path) => roots.add_parsable_certificates(certificates(path)?),
        None => roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
    };
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in a fraction of the time")]
    let builder = ClientConfig::builder();
    let verifier = Verifier {
        roots: checks_chain.then_some(roots),
        checks_name: mode == "verify-full",
        algorithms: builder.crypto_provider().signature_verification_algorithms,
    };
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let config = match settings.get("sslcert").zip(settings.get("sslkey")) {
        Some((chain, key)) => {
            let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, &error))?;
            builder.with_client_auth_cert(certificates(chain)?, secret).map_err(|error| unreadable(key, &error))?
        }
        None => builder.with_no_client_auth(),
    };
    Ok((ssl_mode, MakeRustlsConnect::new(config)))
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, StoreError> {
    CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &str, error: &dyn std::error::Error) -> StoreError {
    StoreError::Url(format!("cannot read {path} ({error})"))
}

/// Checks as much as the mode asks for: nothing, the chain, or the chain and the name.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(end_entity)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
