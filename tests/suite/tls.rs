//! A site's certificate is verified.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use pgtrawl_testkit::Sandbox;
use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::PrivateKeyDer;

use crate::BINARY;

fn certificate() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap()
}

/// Answers a few connections with one line of text, and returns its URL.
fn https_site(identity: &CertifiedKey<KeyPair>) -> String {
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "the product's own provider")]
    let config =
        rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key);
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().take(20).flatten() {
            let mut stream =
                rustls::StreamOwned::new(rustls::ServerConnection::new(Arc::clone(&config)).unwrap(), socket);
            if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                let _ = stream.write_all(
                    b"HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\ncontent-length: 2\r\nconnection: close\r\n\r\nhi",
                );
            }
        }
    });
    url
}

#[test]
fn a_sites_certificate_must_come_from_a_trusted_authority() {
    let (mut sandbox, identity) = (Sandbox::bare(BINARY), certificate());
    let url = https_site(&identity);
    sandbox.run(&format!("sequential {url}")).exits(1).tells("SSL_CERT_FILE");
    sandbox.write("authority.pem", identity.cert.pem());
    sandbox.set("SSL_CERT_FILE", "authority.pem");
    sandbox.ok(&format!("sequential {url} --out out"));
    assert_eq!(sandbox.documents("out")[&url], b"hi");
}
